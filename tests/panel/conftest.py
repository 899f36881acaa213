import pytest
from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from support.panel import User

from spatial_outliers import classFactory
from spatial_outliers.panel.dock import page_for
from spatial_outliers.panel.layer_page import wait_for_threads


@pytest.fixture(scope="module", autouse=True)
def algorithms(qgis_processing):
    """Other tests may have left the plugin loaded."""
    plugin = classFactory(None)
    if not QgsApplication.processingRegistry().providerById("spatialoutliers"):
        plugin.initProcessing()
        yield
        plugin.unload()
    else:
        yield


@pytest.fixture
def canvas():
    made = QgsMapCanvas()
    made.resize(500, 400)
    made.show()
    yield made
    made.stopRendering()
    sip.delete(made)
    QgsProject.instance().clear()


@pytest.fixture
def open_panel(canvas):
    """Takes a layer, or a run. The user that it returns has the layer as `layer`. `close` takes all pages away."""
    pages = []

    def open_on(source):
        layer = source.context.takeResultLayer(source.layer().id()) if hasattr(source, "context") else source
        QgsProject.instance().addMapLayer(layer)
        canvas.setDestinationCrs(layer.crs())
        canvas.setLayers([layer] if layer.isSpatial() else [])
        page = page_for(layer)(layer, canvas)
        pages.append(page)
        page.resize(380, 800)
        page.show()
        page.activateWindow()
        page.welcome()
        user = User(page)
        user.layer = layer
        return user

    def close():
        while pages:
            pages[-1].leave()
            sip.delete(pages.pop())
        wait_for_threads()

    open_on.close = close
    yield open_on
    close()
