from django.urls import URLPattern

site: list[URLPattern] = []
