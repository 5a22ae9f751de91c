"""Settings for both modes. docs/deploying.md lists the environment variables."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from firstfault.home import home_folder, stored_secret_key
from firstfault.operations import variables

django_stubs_ext.monkeypatch()
PACKAGE = Path(__file__).resolve().parent

FIRSTFAULT_HOME = home_folder()
# Where people reach the workbench, when that is not this machine's loopback address.
FIRSTFAULT_URL = variables.origin("FIRSTFAULT_URL")
FIRSTFAULT_MAX_BODY_BYTES = variables.number("FIRSTFAULT_MAX_BODY_MB", default=256) * 2**20
FIRSTFAULT_MAX_SPAN_BATCH_BYTES = min(64 * 2**20, FIRSTFAULT_MAX_BODY_BYTES)
FIRSTFAULT_REQUESTS_PER_MINUTE = variables.number("FIRSTFAULT_REQUESTS_PER_MINUTE", default=30_000)
FIRSTFAULT_NIGHTLY_HOUR = variables.number("FIRSTFAULT_NIGHTLY_HOUR", default=2, least=0, most=23)
# Lets Prometheus read every project's metrics.
FIRSTFAULT_METRICS_TOKEN = variables.text("FIRSTFAULT_METRICS_TOKEN")
# The internal hosts that a canary webhook may be posted to.
FIRSTFAULT_WEBHOOK_HOSTS = variables.hosts_and_networks("FIRSTFAULT_WEBHOOK_HOSTS")
REDIS_URL = variables.text("REDIS_URL")

SECRET_KEY = variables.text("FIRSTFAULT_SECRET_KEY") or stored_secret_key(FIRSTFAULT_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *variables.hosts("FIRSTFAULT_ALLOWED_HOSTS")]
if FIRSTFAULT_URL:
    ALLOWED_HOSTS.append(re.sub(r":\d*$", "", urlsplit(FIRSTFAULT_URL).netloc))
    CSRF_TRUSTED_ORIGINS = [FIRSTFAULT_URL]
if FIRSTFAULT_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    # Probes and scrapers reach the container itself, not the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and the browsers' preload list, bind other sites: that is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Cookies ignore ports, so the default names would collide with any other Django site on this host.
SESSION_COOKIE_NAME = "firstfault_session"
CSRF_COOKIE_NAME = "firstfault_csrf"
CSRF_FAILURE_VIEW = "workspace.views.signing_in.form_refused"

DATABASES: dict[str, Any]
if _database := variables.database("DATABASE_URL"):
    DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FIRSTFAULT_HOME / "firstfault.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["CONN_MAX_AGE"] = None
    DATABASES["default"]["OPTIONS"] = {
        # Without IMMEDIATE, a transaction that reads and then writes fails at once when another is writing.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL: an acknowledged record survives a power cut. secure_delete: deleted content leaves the file.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        # A database that does not answer fails a request rather than holding its thread.
        "connect_timeout": 5,
        # Compiling costs more than these queries take, and a parallel index scan reads far past a page's last row.
        "options": "-c jit=off -c min_parallel_index_scan_size=1TB",
        **DATABASES["default"].get("OPTIONS", {}),
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "firstfault",
    "firstfault.operations",
    "workspace",
    "ingest",
    "attribution",
    "regressions",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "firstfault.middleware.content_security_policy",
    "firstfault.middleware.UnavailableDatabase",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "firstfault.locale.middleware.PageLanguage",
    "workspace.api.middleware.ApiErrorsInJson",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "firstfault.middleware.NoNulCharacters",
]
ROOT_URLCONF = "firstfault.urls"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
                "firstfault.templatetags.display",
                "firstfault.templatetags.wording",
            ],
        },
    }
]
STATIC_URL = "/static/"
# Served from the installed packages, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "Simplified Chinese")]
LANGUAGE_COOKIE_NAME = "firstfault_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE / "locale"]
FORMAT_MODULE_PATH = "firstfault.locale"
TIME_ZONE = variables.time_zone("FIRSTFAULT_TIME_ZONE")
DATETIME_FORMAT = "Y-m-d H:i"
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["workspace.api.guards.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["workspace.api.guards.HasScope"],
    "DEFAULT_THROTTLE_CLASSES": ["workspace.api.guards.TokenRate"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["workspace.api.parsing.StorableJson"],
    "DEFAULT_PAGINATION_CLASS": "workspace.api.paging.Pages",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "workspace.api.base.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Firstfault",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["workspace.api.guards.HasScope"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "workspace.api.schema.add_refusals"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "firstfault.logs.ContentFreeFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        # Its warnings are 4xx answers, which the caller has been told about.
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
