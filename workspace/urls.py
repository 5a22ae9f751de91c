from django.contrib.auth.views import LogoutView
from django.urls import path

from workspace.api import settings as settings_api
from workspace.views import accounts, settings, signing_in

site = [
    path("sign-in/", signing_in.sign_in, name="sign-in"),
    path("sign-in/finish/", signing_in.finish_link, name="finish-link"),
    path("sign-in/<slug:secret>/", signing_in.use_link, name="use-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("join/<slug:secret>/", accounts.join, name="join"),
    path("reset/<slug:secret>/", accounts.reset_password, name="reset-password"),
    path("account/", accounts.account, name="account"),
    path("projects/new/", accounts.new_project, name="new-project"),
]
pages = [
    path("settings/", settings.first_tab, name="settings"),
    path("settings/members/", settings.member_list, name="members"),
    path("settings/members/<int:pk>/role/", settings.change_role, name="change-role"),
    path("settings/members/<int:pk>/remove/", settings.remove_member, name="remove-member"),
    path("settings/members/<int:pk>/reset-link/", settings.reset_link, name="reset-link"),
    path("settings/invitations/<int:pk>/withdraw/", settings.withdraw_invitation, name="withdraw-invitation"),
    path("settings/tokens/", settings.tokens, name="tokens"),
    path("settings/tokens/<int:pk>/revoke/", settings.revoke_token, name="revoke-token"),
    path("settings/audit/", settings.audit_log, name="audit"),
]
api = [
    path("members/", settings_api.Members.as_view()),
    path("members/<int:pk>/", settings_api.OneMember.as_view()),
    path("members/<int:pk>/reset-link/", settings_api.MemberResetLink.as_view()),
    path("invitations/", settings_api.Invitations.as_view()),
    path("invitations/<int:pk>/", settings_api.OneInvitation.as_view()),
    path("tokens/", settings_api.Tokens.as_view()),
    path("tokens/<int:pk>/", settings_api.OneToken.as_view()),
    path("audit/", settings_api.AuditLog.as_view()),
]
