"""Do bias audits agree on how to rank models? The manual's page on agreement describes the study."""

from thinkaudit.studies.agreement.findings import load_findings
from thinkaudit.studies.agreement.ranking import judge_ranking
from thinkaudit.studies.agreement.score_table import read_scores

__all__ = ["judge_ranking", "load_findings", "read_scores"]
