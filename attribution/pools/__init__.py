"""From stored runs to candidates, and the filters over them."""
