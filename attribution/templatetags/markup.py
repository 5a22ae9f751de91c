"""A run's words as the lists show them."""

from django import template

from attribution.review.markup import request_in, sentence

register = template.Library()
register.filter(request_in)
register.filter(sentence)
