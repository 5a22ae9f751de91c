"""Right and wrong next actions, worded as models word them. They are model-labelled, from each prefix alone."""
