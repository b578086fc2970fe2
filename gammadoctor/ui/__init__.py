"""The window. Only this package imports PySide6 and pyqtgraph."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"  # It would otherwise prefer an installed PyQt6.
