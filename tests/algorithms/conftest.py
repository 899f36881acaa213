import gc

import pytest
from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt import sip

from spatial_outliers import classFactory


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing):
    loaded = classFactory(None)
    loaded.initGui()
    yield loaded
    loaded.unload()
    # QGIS keeps a failed run's traceback, and so the test's layers. Closed after GDAL has gone, they would crash.
    gc.unfreeze()
    for each in gc.get_objects():
        if issubclass(type(each), QgsMapLayer) and not sip.isdeleted(each) and sip.ispyowned(each):
            sip.delete(each)


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture(params=["local", "global"])
def kind(request):
    return request.param
