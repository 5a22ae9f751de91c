from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, path

from workspace.views import signing_in

site = [
    path("sign-in/", signing_in.sign_in, name="sign-in"),
    path("sign-in/<slug:secret>/", signing_in.use_link, name="use-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
pages: list[URLPattern] = []
api: list[URLPattern] = []
