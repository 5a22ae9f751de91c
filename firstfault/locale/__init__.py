"""The workbench's languages. Pages are translated; commands, logs and the API are English."""
