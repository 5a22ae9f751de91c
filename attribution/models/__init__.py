from attribution.models import clusters
from attribution.models.advice import Advice, Advisor
from attribution.models.candidates import Candidate, Pool, Reason
from attribution.models.readings import KeptReading
from attribution.models.reviews import Attribution, Precedent

__all__ = ["Advice", "Advisor", "Attribution", "Candidate", "KeptReading", "Pool", "Precedent", "Reason", "clusters"]
