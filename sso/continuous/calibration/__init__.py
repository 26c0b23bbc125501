# FORWARD
from sso.continuous.mappings import calibration as store  # noqa: F401
