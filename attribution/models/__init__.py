from attribution.models import clusters
from attribution.models.candidates import Candidate, Pool, Reason
from attribution.models.reviews import Attribution

__all__ = ["Attribution", "Candidate", "Pool", "Reason", "clusters"]
