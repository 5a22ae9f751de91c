"""The cases that a project keeps in the workbench."""
