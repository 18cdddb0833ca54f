from lookalike.cli.installation import models as models  # BRIDGE
from lookalike.cli.installation import representations as representations
