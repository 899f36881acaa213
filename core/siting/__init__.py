"""Where to add sites. Start reading at `plan.plan_sites`."""

from .plan import Plan, check_count, plan_sites

__all__ = ["Plan", "check_count", "plan_sites"]
