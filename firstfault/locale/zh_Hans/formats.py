"""Django's formats for Chinese leave long counts ungrouped. Only a filter that asks for groups gets them."""

THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3
