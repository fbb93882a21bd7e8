"""Plans as files."""

from pathlib import Path

from coordinator.domain.session.plan import Plan
from coordinator.settings.documents import read_document, validated


def read_plan(path: Path) -> Plan:
    return validated(Plan, read_document(path), path)


def plan_as_yaml(plan: Plan) -> str:
    import yaml

    document = plan.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
