from lookalike_gui.widgets.plot import DENSITY as DENSITY  # BRIDGE
from lookalike_gui.widgets.plot import DensityPlot as DensityPlot  # BRIDGE
