<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="es">
  <context>
    <name>SpatialOutliers</name>
    <message>
      <source>Keep</source>
      <translation>Conservar</translation>
    </message>
    <message>
      <source>Move where there is a fix, remove the rest</source>
      <translation>Mover los que tengan corrección y quitar el resto</translation>
    </message>
    <message>
      <source>Remove</source>
      <translation>Quitar</translation>
    </message>
    <message>
      <source>Move where there is a fix, blank the rest</source>
      <translation>Mover los que tengan corrección y borrar las coordenadas del resto</translation>
    </message>
    <message>
      <source>Apply review decisions</source>
      <translation>Aplicar las decisiones de la revisión</translation>
    </message>
    <message>
      <source>outlier,review,clean,remove,move,fix,decision</source>
      <translation>atípico,revisión,limpiar,quitar,mover,corregir,decisión</translation>
    </message>
    <message>
      <source>Keeps, moves, blanks and removes records as you decided.</source>
      <translation>Conserva, mueve, deja sin coordenadas y quita registros según lo decidido.</translation>
    </message>
    <message>
      <source>Takes the result of “Find misplaced records”, or of local or global outliers, and does what its DECISION field says: keep, move, blank or remove. A record is moved to its FIX_X and FIX_Y, which you may fill in yourself. You may also drag it, or correct its coordinate columns. A blanked record stays, without coordinates.
The cleaned layer has your data's own columns, and OLD_X and OLD_Y for a record's former place. The reviewed layer is not changed.</source>
      <translation>Toma el resultado de «Buscar registros mal ubicados», o de los valores atípicos locales o globales, y hace lo que dice su campo DECISION: keep, move, blank o remove. Un registro se mueve a sus FIX_X y FIX_Y, que puede rellenar usted. También puede arrastrarlo o corregir sus columnas de coordenadas. Con blank, el registro se queda, sin coordenadas.
La capa depurada tiene las columnas propias de sus datos, y OLD_X y OLD_Y con el lugar anterior de cada registro. La capa revisada no cambia.</translation>
    </message>
    <message>
      <source>A result of “Find misplaced records”, or of local or global outliers.</source>
      <translation>Un resultado de «Buscar registros mal ubicados», o de valores atípicos locales o globales.</translation>
    </message>
    <message>
      <source>What becomes of an outlier whose DECISION is empty. Other records without one are kept.</source>
      <translation>Qué se hace con un valor atípico cuya DECISION está vacía. Los demás registros sin decisión se conservan.</translation>
    </message>
    <message>
      <source>The other records, each with its REASON.</source>
      <translation>Los demás registros, cada uno con su motivo en REASON.</translation>
    </message>
    <message>
      <source>Each move, blank, removal and corrected label, with its row and comment: for the data's owner.</source>
      <translation>Cada traslado, vaciado, eliminación y etiqueta corregida, con su fila y su comentario: para el propietario de los datos.</translation>
    </message>
    <message>
      <source>Reviewed layer or table</source>
      <translation>Capa o tabla revisada</translation>
    </message>
    <message>
      <source>Outliers without a decision</source>
      <translation>Valores atípicos sin decisión</translation>
    </message>
    <message>
      <source>Cleaned</source>
      <translation>Depurados</translation>
    </message>
    <message>
      <source>The records that were kept, moved or blanked.</source>
      <translation>Los registros conservados, movidos o dejados sin coordenadas.</translation>
    </message>
    <message>
      <source>Removed</source>
      <translation>Quitados</translation>
    </message>
    <message>
      <source>Changes</source>
      <translation>Cambios</translation>
    </message>
    <message>
      <source>Number of records kept in place</source>
      <translation>Cantidad de registros conservados en su lugar</translation>
    </message>
    <message>
      <source>Number of records moved</source>
      <translation>Cantidad de registros movidos</translation>
    </message>
    <message>
      <source>Number of records whose coordinates were cleared</source>
      <translation>Número de registros con las coordenadas borradas</translation>
    </message>
    <message>
      <source>Number of records removed</source>
      <translation>Cantidad de registros quitados</translation>
    </message>
    <message>
      <source>Number of outliers that had no decision</source>
      <translation>Número de valores atípicos que no tenían decisión</translation>
    </message>
    <message>
      <source>Reading points</source>
      <translation>Leyendo los puntos</translation>
    </message>
    <message>
      <source>Reading the review</source>
      <translation>Leyendo la revisión</translation>
    </message>
    <message>
      <source>Writing the layer</source>
      <translation>Escribiendo la capa</translation>
    </message>
    <message>
      <source>Give a number with a decimal point, such as 1.5.</source>
      <translation>Indique un número con punto decimal, como 1.5.</translation>
    </message>
    <message>
      <source>Give a whole number.</source>
      <translation>Indique un número entero.</translation>
    </message>
    <message>
      <source>Give true or false.</source>
      <translation>Indique true o false.</translation>
    </message>
    <message>
      <source>Give a number from 0 to {last}.</source>
      <translation>Indique un número de 0 a {last}.</translation>
    </message>
    <message>
      <source>Check that the layer exists and that QGIS can open it.</source>
      <translation>Compruebe que la capa existe y que QGIS puede abrirla.</translation>
    </message>
    <message>
      <source>Y_FIELD needs X_FIELD too. Name a column there, or leave both empty.</source>
      <translation>Y_FIELD necesita también X_FIELD. Indique allí una columna o deje ambos vacíos.</translation>
    </message>
    <message>
      <source>Give a CRS such as EPSG:32633, or leave it empty.</source>
      <translation>Indique un SRC como EPSG:32633, o déjelo vacío.</translation>
    </message>
    <message>
      <source>Give xmin,xmax,ymin,ymax around some area, or leave it empty.</source>
      <translation>Indique xmin,xmax,ymin,ymax alrededor de un área, o déjela vacía.</translation>
    </message>
    <message>
      <source>Appending to a layer could not be undone after a failure. Write a new layer.</source>
      <translation>Lo añadido a una capa no podría deshacerse tras un fallo. Escriba una capa nueva.</translation>
    </message>
    <message>
      <source>Save to a file, or to a table in a GeoPackage, SpatiaLite or PostGIS.</source>
      <translation>Guarde en un archivo, o en una tabla de GeoPackage, SpatiaLite o PostGIS.</translation>
    </message>
    <message>
      <source>A name cannot hold “|”.</source>
      <translation>Un nombre no puede contener «|».</translation>
    </message>
    <message>
      <source>End the file name with one of: {formats}</source>
      <translation>Termine el nombre del archivo con una de estas extensiones: {formats}</translation>
    </message>
    <message>
      <source>Which points are remote? “Find global outliers”.
Which do not fit their surroundings? “Find local outliers”.
Which are wrong? “Find misplaced records”, then “Apply review decisions”.
Where should the next one go? “Suggest new sites”.</source>
      <translation>¿Qué puntos son remotos? «Buscar valores atípicos globales».
¿Cuáles no encajan en su entorno? «Buscar valores atípicos locales».
¿Cuáles son erróneos? «Buscar registros mal ubicados» y después «Aplicar las decisiones de la revisión».
¿Dónde debería ir el siguiente? «Sugerir sitios nuevos».</translation>
    </message>
    <message>
      <source>spatial outlier detection</source>
      <translation>detección de valores atípicos espaciales</translation>
    </message>
    <message>
      <source>Find global outliers</source>
      <translation>Buscar valores atípicos globales</translation>
    </message>
    <message>
      <source>spatial,outlier,anomaly,isolated,remote,nearest neighbour,neighbor,knn,distance,line,polygon</source>
      <translation>valor atípico espacial,anomalía,aislado,remoto,vecino más próximo,distancia a vecinos,knn,outlier,línea,polígono</translation>
    </message>
    <message>
      <source>Finds points, lines or polygons that are far from all others.</source>
      <translation>Encuentra puntos, líneas o polígonos alejados de todos los demás.</translation>
    </message>
    <message>
      <source>Finds points that are far from all others: the most isolated stations, the most remote donors.
Each point gets the distance to its nearest neighbour, in metres on the ground. Points whose distance is unusually long are outliers.
Lines and polygons are measured from edge to edge, and are at 0 from what they touch. To find buildings far from any road, choose the roads as the reference layer.
Two remote points side by side hide each other, because each has a close neighbour. To find such pairs, set the number of neighbours to 2; for threes, to 3.
The result is a copy of your layer with the fields NTHDIST (the distance), OUTLIER (1 or 0), OUT_RANK (1 is the most isolated) and OUT_NOTE (why a feature could not be judged). Outliers are orange. In the panel that opens, you can try another threshold.</source>
      <translation>Encuentra puntos alejados de todos los demás: las estaciones más aisladas, los donantes más remotos.
Cada punto recibe la distancia a su vecino más próximo, en metros sobre el terreno. Los puntos con una distancia inusualmente larga son valores atípicos espaciales.
Las líneas y los polígonos se miden de borde a borde, y están a 0 de lo que tocan. Para encontrar edificios alejados de toda carretera, elija las carreteras como capa de referencia.
Dos puntos remotos juntos se ocultan entre sí, porque cada uno tiene un vecino cercano. Para encontrar esas parejas, ponga la cantidad de vecinos en 2; para tríos, en 3.
El resultado es una copia de su capa con los campos NTHDIST (la distancia a vecinos), OUTLIER (1 o 0), OUT_RANK (1 es el más aislado) y OUT_NOTE (por qué no se pudo evaluar un objeto). Los valores atípicos se muestran en naranja. En el panel que se abre puede probar otro umbral.</translation>
    </message>
    <message>
      <source>Which neighbour to measure to: 1 is the nearest. To find remote pairs, set 2.</source>
      <translation>Hasta qué vecino se mide: 1 es el más próximo. Para encontrar parejas remotas, indique 2.</translation>
    </message>
    <message>
      <source>Higher sensitivity flags more features. The threshold lies 2 (low), 1.5 (medium) or 1 (high) interquartile ranges above the third quartile of the distances.</source>
      <translation>Una sensibilidad mayor marca más objetos. El umbral queda 2 (baja), 1,5 (media) o 1 (alta) rangos intercuartílicos por encima del tercer cuartil de las distancias.</translation>
    </message>
    <message>
      <source>Flags this share, the most remote, in place of the sensitivity. At most 50.</source>
      <translation>Marca esta proporción, los más remotos, en lugar de usar la sensibilidad. Como máximo 50.</translation>
    </message>
    <message>
      <source>Flags every distance above this, in place of the sensitivity or a percent.</source>
      <translation>Marca toda distancia superior a esta, en lugar de usar la sensibilidad o un porcentaje.</translation>
    </message>
    <message>
      <source>What to measure to, such as roads or service centres. Empty measures between the input's own features. The field NEAREST names the nearest of them.</source>
      <translation>Hasta qué medir, como carreteras o centros de servicio. Si se deja vacío, se mide entre los propios objetos de la entrada. El campo NEAREST nombra el más cercano.</translation>
    </message>
    <message>
      <source>Global outliers</source>
      <translation>Valores atípicos globales</translation>
    </message>
    <message>
      <source>Number of neighbours</source>
      <translation>Cantidad de vecinos</translation>
    </message>
    <message>
      <source>Percent of features to flag</source>
      <translation>Porcentaje de objetos que marcar</translation>
    </message>
    <message>
      <source>Fixed distance threshold (metres)</source>
      <translation>Umbral fijo de distancia (metros)</translation>
    </message>
    <message>
      <source>Reference layer</source>
      <translation>Capa de referencia</translation>
    </message>
    <message>
      <source>Find local outliers</source>
      <translation>Buscar valores atípicos locales</translation>
    </message>
    <message>
      <source>spatial,outlier,anomaly,isolated,stray,lof,local outlier factor,density,noise,cleaning</source>
      <translation>valor atípico espacial,anomalía,aislado,lof,factor de valor atípico local,densidad,ruido,limpieza,outlier</translation>
    </message>
    <message>
      <source>Finds points that are isolated for their surroundings.</source>
      <translation>Encuentra puntos que están aislados respecto a su entorno.</translation>
    </message>
    <message>
      <source>Finds points that are isolated for their surroundings: a house 500 m outside a town stands out, while farms 5 km apart do not.
Each point gets a local outlier factor (LOF). About 1 is ordinary; 3 means that its neighbours lie about three times as close together as it lies to them.
Leave the number of neighbours and the percent empty to have them chosen for you. The log says what was chosen, and “no outliers” is a possible answer. Without a gap in the scores, at most 2 % are flagged.
The result is a copy of your layer with the fields LOF, OUTLIER (1 or 0), OUT_RANK (1 is the most isolated), OUT_NOTE (why a feature could not be judged) and OUT_DIST (from an outlier to the nearest inlier, in metres). Outliers are orange. In the panel that opens, you can try another threshold.</source>
      <translation>Encuentra puntos aislados para su entorno: destaca una casa a 500 m de un pueblo, pero no las granjas separadas 5 km entre sí.
Cada punto recibe un factor de valor atípico local (LOF). Cerca de 1 es normal; 3 significa que sus vecinos están unas tres veces más juntos entre sí que él de ellos.
Deje vacíos el número de vecinos y el porcentaje para que se elijan solos. El registro dice qué se eligió, y «ningún atípico» es una respuesta posible. Sin un salto en las puntuaciones, se marca como máximo el 2 %.
El resultado es una copia de su capa con los campos LOF, OUTLIER (1 o 0), OUT_RANK (1 es el más aislado), OUT_NOTE (por qué no se pudo evaluar un objeto) y OUT_DIST (de un atípico al valor típico más cercano, en metros). Los atípicos son de color naranja. En el panel que se abre puede probar otro umbral.</translation>
    </message>
    <message>
      <source>How many nearby points each point is compared with. It should exceed the size of the largest huddle of strays, and stay below that of the smallest real cluster. Empty chooses it for you.</source>
      <translation>Con cuántos puntos cercanos se compara cada punto. Debe superar el tamaño del mayor grupito de puntos extraviados y ser menor que el del conglomerado real más pequeño. Si queda vacía, se elige automáticamente.</translation>
    </message>
    <message>
      <source>Flags this share, those with the highest LOF: at most 50. Empty chooses it for you.</source>
      <translation>Marca esta proporción, los de mayor LOF: 50 como máximo. Si queda vacío, se elige automáticamente.</translation>
    </message>
    <message>
      <source>Flags every point whose LOF is above this value, such as 2. Use it instead of a percent.</source>
      <translation>Marca todos los puntos cuyo LOF supere este valor, por ejemplo 2. Úselo en lugar de un porcentaje.</translation>
    </message>
    <message>
      <source>How empty settings are chosen. The published search (Xu, Kakde and Chaudhuri, 2019) is for work that must cite it; it always flags something, even among random points.</source>
      <translation>Cómo se eligen los valores que quedan vacíos. La búsqueda publicada (Xu, Kakde y Chaudhuri, 2019) es para trabajos que deban citarla; siempre marca algo, incluso entre puntos aleatorios.</translation>
    </message>
    <message>
      <source>Trusted points, such as last year's records. Each input point is compared with them alone. They also set the threshold, unless you give one or a percent.</source>
      <translation>Puntos de confianza, como los registros del año pasado. Cada punto de entrada se compara solo con ellos. También fijan el umbral, salvo que indique uno o un porcentaje.</translation>
    </message>
    <message>
      <source>Local outliers</source>
      <translation>Valores atípicos locales</translation>
    </message>
    <message>
      <source>Percent of points to flag</source>
      <translation>Porcentaje de puntos que marcar</translation>
    </message>
    <message>
      <source>A point that is nearer than this to an inlier is not flagged, however high its LOF.</source>
      <translation>Un punto que esté más cerca que esto de un valor típico no se marca, por alto que sea su LOF.</translation>
    </message>
    <message>
      <source>Fixed LOF threshold</source>
      <translation>Umbral fijo de LOF</translation>
    </message>
    <message>
      <source>Automatic search</source>
      <translation>Búsqueda automática</translation>
    </message>
    <message>
      <source>Reference points</source>
      <translation>Puntos de referencia</translation>
    </message>
    <message>
      <source>There is not enough memory. Set fewer neighbours, or split the layer.</source>
      <translation>No hay memoria suficiente. Indique menos vecinos o divida la capa.</translation>
    </message>
    <message>
      <source>The results could not be written: {error}. Check the free disk space, your rights, and that no other program has the output open.</source>
      <translation>No se pudieron escribir los resultados: {error}. Compruebe el espacio libre en disco, sus permisos y que ningún otro programa tenga abierta la salida.</translation>
    </message>
    <message>
      <source>Something unforeseen went wrong: {error}. Save the layer as a GeoPackage and try that.</source>
      <translation>Ocurrió algo imprevisto: {error}. Guarde la capa como GeoPackage y pruebe con ella.</translation>
    </message>
    <message>
      <source>Use “Assign projection” or “Swap X and Y coordinates”. For a table, set X_FIELD, Y_FIELD and “CRS of the coordinate columns” (CRS) instead.</source>
      <translation>Use «Asignar proyección» o «Intercambiar coordenadas X e Y». En una tabla, indique X_FIELD, Y_FIELD y «SRC de las columnas de coordenadas» (CRS).</translation>
    </message>
    <message>
      <source>To set a CRS, use “Assign projection”, or for a table “CRS of the coordinate columns” (CRS).</source>
      <translation>Para asignar un SRC, use «Asignar proyección» o, si es una tabla, «SRC de las columnas de coordenadas» (CRS).</translation>
    </message>
    <message>
      <source>{parameter} cannot be “{value}”.</source>
      <translation>{parameter} no puede ser «{value}».</translation>
    </message>
    <message>
      <source>The Python package {package} is missing or broken ({error}).</source>
      <translation>El paquete de Python {package} falta o está dañado ({error}).</translation>
    </message>
    <message>
      <source>Then restart QGIS.</source>
      <translation>Después, reinicie QGIS.</translation>
    </message>
    <message>
      <source>Install it in this environment with: conda install -c conda-forge {package}</source>
      <translation>Instálelo en este entorno con: conda install -c conda-forge {package}</translation>
    </message>
    <message>
      <source>Run the OSGeo4W Setup program, choose Advanced Install and select python3-{package}.</source>
      <translation>Ejecute el instalador de OSGeo4W, elija la instalación avanzada y seleccione python3-{package}.</translation>
    </message>
    <message>
      <source>Some macOS installers of QGIS 3 leave it out. Install QGIS 4, or QGIS from conda-forge with: conda create -n qgis -c conda-forge qgis scipy matplotlib</source>
      <translation>Algunos instaladores de QGIS 3 para macOS no lo traen. Instale QGIS 4, o QGIS desde conda-forge con: conda create -n qgis -c conda-forge qgis scipy matplotlib</translation>
    </message>
    <message>
      <source>Install it with your package manager; on Debian or Ubuntu: sudo apt install python3-{package}</source>
      <translation>Instálelo con su gestor de paquetes; en Debian o Ubuntu: sudo apt install python3-{package}</translation>
    </message>
    <message>
      <source>Find misplaced records</source>
      <translation>Buscar registros mal ubicados</translation>
    </message>
    <message>
      <source>spatial,outlier,error,geocoding,coordinates,swapped,cleaning,quality,csv</source>
      <translation>espacial,atípico,error,geocodificación,coordenadas,intercambiadas,limpieza,calidad,csv</translation>
    </message>
    <message>
      <source>Finds records whose coordinates are wrong, says why, and proposes a fix.</source>
      <translation>Encuentra registros con coordenadas erróneas, dice por qué y propone una corrección.</translation>
    </message>
    <message>
      <source>Finds records that lie far from the state, town or postcode that they name, or far from the rest of their data. It finds the columns that name places by itself. It says why a record is wrong, such as swapped coordinates or a geocoder's fallback, and where just one repair fits, it proposes that place.
Nothing is moved or removed. In the panel that opens, decide on each finding, and then run “Apply review decisions”.</source>
      <translation>Encuentra registros que están lejos del estado, la localidad o el código postal que nombran, o lejos del resto de sus datos. Encuentra por sí solo las columnas que nombran lugares. Dice por qué un registro está mal, como coordenadas intercambiadas o el punto de reserva de un geocodificador, y, si solo encaja una corrección, propone ese lugar.
No se mueve ni se elimina nada. En el panel que se abre, decida sobre cada hallazgo y después ejecute «Aplicar las decisiones de la revisión».</translation>
    </message>
    <message>
      <source>A record that is nearer than this to where it should lie is not flagged.</source>
      <translation>No se marca un registro que esté a menos de esta distancia de donde debería estar.</translation>
    </message>
    <message>
      <source>Such as last month's. Its decisions, fixes, comments and corrected labels are carried over to each record that is found again at the same coordinates, so that only new findings are left. It is not changed.</source>
      <translation>Por ejemplo, la del mes pasado. Sus decisiones, correcciones, comentarios y etiquetas corregidas pasan a cada registro que se vuelva a encontrar con las mismas coordenadas, de modo que solo quedan los hallazgos nuevos. No se modifica.</translation>
    </message>
    <message>
      <source>Misplaced records</source>
      <translation>Registros mal ubicados</translation>
    </message>
    <message>
      <source>Higher sensitivity flags records that are less far from where they should lie.</source>
      <translation>Una sensibilidad mayor marca registros menos alejados de donde deberían estar.</translation>
    </message>
    <message>
      <source>Previous review</source>
      <translation>Revisión anterior</translation>
    </message>
    <message>
      <source>Finding outliers</source>
      <translation>Buscando valores atípicos</translation>
    </message>
    <message>
      <source>Making the report</source>
      <translation>Generando el informe</translation>
    </message>
    <message>
      <source>CRS of the coordinate columns</source>
      <translation>SRC de las columnas de coordenadas</translation>
    </message>
    <message>
      <source>For tables. Empty takes longitude and latitude as EPSG:4326, and x and y as having no CRS.</source>
      <translation>Para tablas. Si queda vacío, la longitud y la latitud se toman como EPSG:4326, y x e y como sin SRC.</translation>
    </message>
    <message>
      <source>For a table. Empty finds it by its name, such as lon, x or easting. Alone, it names a column that holds both coordinates.</source>
      <translation>Para una tabla. Si queda vacía, se busca por su nombre, como lon, x o este. Por sí sola, indica una columna que contiene ambas coordenadas.</translation>
    </message>
    <message>
      <source>For a table. Empty finds it by its name, such as lat, y or northing.</source>
      <translation>Para una tabla. Si queda vacía, se busca por su nombre, como lat, y o norte.</translation>
    </message>
    <message>
      <source>X or longitude column</source>
      <translation>Columna de X o longitud</translation>
    </message>
    <message>
      <source>Y or latitude column</source>
      <translation>Columna de Y o latitud</translation>
    </message>
    <message>
      <source>Encoding of text files</source>
      <translation>Codificación de los archivos de texto</translation>
    </message>
    <message>
      <source>Such as windows-1252, which Excel often uses. Empty means UTF-8, or a loaded layer's own.</source>
      <translation>Por ejemplo, windows-1252, que Excel usa a menudo. Si queda vacía, UTF-8, o la que tenga una capa cargada.</translation>
    </message>
    <message>
      <source>In the report, in messages and in a review. Empty picks a field of names or codes.</source>
      <translation>En el informe, en los mensajes y en una revisión. Si queda vacío, se elige un campo de nombres o de códigos.</translation>
    </message>
    <message>
      <source>Name features by</source>
      <translation>Nombrar los objetos por</translation>
    </message>
    <message>
      <source>Automatic measures on the map if that is true to 0.5 % over the data, else on the ellipsoid.</source>
      <translation>En modo automático se mide sobre el mapa si su error no supera el 0,5 % en la zona de los datos y, si no, sobre el elipsoide.</translation>
    </message>
    <message>
      <source>Distances</source>
      <translation>Distancias</translation>
    </message>
    <message>
      <source>Detection sensitivity</source>
      <translation>Sensibilidad de detección</translation>
    </message>
    <message>
      <source>HTML files</source>
      <translation>Archivos HTML</translation>
    </message>
    <message>
      <source>Report</source>
      <translation>Informe</translation>
    </message>
    <message>
      <source>Minimum distance (metres)</source>
      <translation>Distancia mínima (metros)</translation>
    </message>
    <message>
      <source>Compares each record with its own state, town or postcode, QGIS's world map and GeoNames' towns.</source>
      <translation>Compara cada registro con su propio estado, localidad o código postal, con el mapa del mundo de QGIS y con las localidades de GeoNames.</translation>
    </message>
    <message>
      <source>Empty finds them from the data. The log says which were used.</source>
      <translation>Vacío los busca en los datos. El registro de mensajes dice cuáles se usaron.</translation>
    </message>
    <message>
      <source>Polygons or points with names, such as districts or towns. Countries and states need no layer.</source>
      <translation>Polígonos o puntos con nombre, como distritos o localidades. Los países y las provincias no necesitan capa.</translation>
    </message>
    <message>
      <source>Empty finds the field by matching its values. Case and accents do not matter.</source>
      <translation>Vacío busca el campo comparando sus valores. No importan las mayúsculas ni los acentos.</translation>
    </message>
    <message>
      <source>Check the places that records name</source>
      <translation>Comprobar los lugares que nombran los registros</translation>
    </message>
    <message>
      <source>Fields that name a place</source>
      <translation>Campos que nombran un lugar</translation>
    </message>
    <message>
      <source>Named places</source>
      <translation>Lugares con nombre</translation>
    </message>
    <message>
      <source>Field with the names of those places</source>
      <translation>Campo con los nombres de esos lugares</translation>
    </message>
    <message>
      <source>Features that share a location</source>
      <translation>Objetos que comparten ubicación</translation>
    </message>
    <message>
      <source>Counted once, donors at one remote address do not hide each other, or make outliers of their neighbours. Count every feature when repeats are real density, like crashes at a junction.</source>
      <translation>Contados una vez, los donantes de una misma dirección remota no se ocultan entre sí ni vuelven atípicos a sus vecinos. Cuente todos los objetos si las repeticiones son densidad real, como los accidentes en un cruce.</translation>
    </message>
    <message>
      <source>Point layer or table</source>
      <translation>Capa de puntos o tabla</translation>
    </message>
    <message>
      <source>Layer or table</source>
      <translation>Capa o tabla</translation>
    </message>
    <message>
      <source>A layer in any CRS, or a table with coordinate columns, such as a CSV file. It is not changed.</source>
      <translation>Una capa en cualquier SRC, o una tabla con columnas de coordenadas, como un archivo CSV. No se modifica.</translation>
    </message>
    <message>
      <source>Each value, such as a species, or each combination of several fields, is analysed on its own.</source>
      <translation>Cada valor, como una especie, o cada combinación de varios campos, se analiza por separado.</translation>
    </message>
    <message>
      <source>Leaves inliers, and features that could not be judged, out of the output layer.</source>
      <translation>Excluye de la capa de salida los valores típicos y los objetos que no se pudieron evaluar.</translation>
    </message>
    <message>
      <source>The input features, in their order, with a score, a verdict and a rank.</source>
      <translation>Los objetos de entrada, en su orden, con una puntuación, un veredicto y un puesto.</translation>
    </message>
    <message>
      <source>A row for each group, with its counts and its threshold.</source>
      <translation>Una fila por grupo, con sus recuentos y su umbral.</translation>
    </message>
    <message>
      <source>Analyse separately by</source>
      <translation>Analizar por separado según</translation>
    </message>
    <message>
      <source>Keep only the outliers</source>
      <translation>Conservar solo los valores atípicos</translation>
    </message>
    <message>
      <source>One HTML file with the finding, a map, charts, the top outliers and the settings.</source>
      <translation>Un archivo HTML con la conclusión, un mapa, gráficos, los principales valores atípicos y la configuración.</translation>
    </message>
    <message>
      <source>Summary table</source>
      <translation>Tabla de resumen</translation>
    </message>
    <message>
      <source>Number of outliers</source>
      <translation>Cantidad de valores atípicos</translation>
    </message>
    <message>
      <source>Number of inliers</source>
      <translation>Cantidad de valores típicos</translation>
    </message>
    <message>
      <source>Number of features not judged</source>
      <translation>Cantidad de objetos sin evaluar</translation>
    </message>
    <message>
      <source>Measures in three dimensions. Z must be in the unit of the CRS, or in metres if that is degrees.</source>
      <translation>Mide en tres dimensiones. Z debe estar en la unidad del SRC, o en metros si este usa grados.</translation>
    </message>
    <message>
      <source>Use heights (Z)</source>
      <translation>Usar alturas (Z)</translation>
    </message>
    <message>
      <source>Raster cell size</source>
      <translation>Tamaño de celda del ráster</translation>
    </message>
    <message>
      <source>In the units of the layer's CRS. Empty gives 1,000 cells along the longer side.</source>
      <translation>En las unidades del SRC de la capa. Si queda vacío, el lado más largo tendrá 1000 celdas.</translation>
    </message>
    <message>
      <source>Raster extent</source>
      <translation>Extensión del ráster</translation>
    </message>
    <message>
      <source>Empty covers the mask, or else the points with a margin.</source>
      <translation>Si queda vacía, cubre la máscara o, si no la hay, los puntos con un margen.</translation>
    </message>
    <message>
      <source>Cells outside these polygons are NoData. Empty keeps to the land, if the points spread over it.</source>
      <translation>Las celdas fuera de estos polígonos quedan sin datos. Si se deja vacío, se limita a tierra firme cuando los puntos están repartidos por ella.</translation>
    </message>
    <message>
      <source>Raster mask</source>
      <translation>Máscara del ráster</translation>
    </message>
    <message>
      <source>Prediction raster</source>
      <translation>Ráster de predicción</translation>
    </message>
    <message>
      <source>The score that a new point would get in each cell. Not available with groups or heights.</source>
      <translation>La puntuación que tendría un punto nuevo en cada celda. No está disponible con grupos ni con alturas.</translation>
    </message>
    <message>
      <source>Number of neighbours used</source>
      <translation>Cantidad de vecinos utilizada</translation>
    </message>
    <message>
      <source>Threshold used</source>
      <translation>Umbral utilizado</translation>
    </message>
    <message>
      <source>Percent of judged features that are outliers</source>
      <translation>Porcentaje de valores atípicos entre los objetos evaluados</translation>
    </message>
    <message>
      <source>Spatial Outliers</source>
      <translation>Valores atípicos espaciales</translation>
    </message>
    <message>
      <source>“{layer}” has no polygons. Check its filter and selection, or choose another layer.</source>
      <translation>«{layer}» no tiene polígonos. Compruebe su filtro y su selección, o elija otra capa.</translation>
    </message>
    <message>
      <source>The raster keeps to the land of {countries}. To cover other ground, give a mask or an extent.</source>
      <translation>El ráster se limita al territorio de {countries}. Para cubrir otra zona, indique una máscara o una extensión.</translation>
    </message>
    <message>
      <source>Computing the raster</source>
      <translation>Calculando el ráster</translation>
    </message>
    <message>
      <source>Every raster cell is NoData. Check the mask, the extent, and the unit of the cell size.</source>
      <translation>Ninguna celda del ráster tiene datos. Revise la máscara, la extensión y la unidad del tamaño de celda.</translation>
    </message>
    <message>
      <source>This is for {used} only. To check {others}, run again with them as “X or longitude column” (X_FIELD) and “Y or latitude column” (Y_FIELD).</source>
      <translation>Esto vale solo para {used}. Para comprobar {others}, ejecute de nuevo con ellas como «Columna de X o longitud» (X_FIELD) y «Columna de Y o latitud» (Y_FIELD).</translation>
    </message>
    <message>
      <source>No coordinates can be read from {fields} in “{layer}”, which has values such as {values}. Write them like -3.57 or 3°34'W, or name other columns in X_FIELD and Y_FIELD.</source>
      <translation>No se puede leer ninguna coordenada de {fields} en «{layer}», que tiene valores como {values}. Escríbalas como -3,57 o 3°34'O, o indique otras columnas en X_FIELD e Y_FIELD.</translation>
    </message>
    <message>
      <source>“{layer}” has nothing in {fields}. Name other columns in X_FIELD and Y_FIELD.</source>
      <translation>«{layer}» no tiene nada en {fields}. Indique otras columnas en X_FIELD e Y_FIELD.</translation>
    </message>
    <message>
      <source>“{field}” holds one coordinate, not both. Name the column of the other in Y_FIELD.</source>
      <translation>«{field}» contiene una coordenada, no las dos. Indique la columna de la otra en Y_FIELD.</translation>
    </message>
    <message>
      <source>“{layer}” has no geometry, and no columns such as lon and lat among: {fields}. Name the two in X_FIELD and Y_FIELD, or one that holds both in X_FIELD.</source>
      <translation>«{layer}» no tiene geometría, ni columnas como lon y lat entre: {fields}. Indique las dos en X_FIELD e Y_FIELD, o en X_FIELD una que contenga ambas coordenadas.</translation>
    </message>
    <message>
      <source>Coordinates of “{layer}”: the column “{x}”, in {crs}.</source>
      <translation>Coordenadas de «{layer}»: la columna «{x}», en {crs}.</translation>
    </message>
    <message>
      <source>Coordinates of “{layer}”: the columns “{x}” and “{y}”, in {crs}.</source>
      <translation>Coordenadas de «{layer}»: las columnas «{x}» y «{y}», en {crs}.</translation>
    </message>
    <message>
      <source>no CRS</source>
      <translation>sin SRC</translation>
    </message>
    <message>
      <source>Not used: {columns}. To use other columns, name them in “X or longitude column” (X_FIELD) and “Y or latitude column” (Y_FIELD).</source>
      <translation>Sin usar: {columns}. Para usar otras columnas, indíquelas en «Columna de X o longitud» (X_FIELD) y «Columna de Y o latitud» (Y_FIELD).</translation>
    </message>
    <message>
      <source>A geocentric CRS is not supported. Run “Reproject layer” to longitude and latitude first.</source>
      <translation>No se admite un SRC geocéntrico. Ejecute antes «Reproyectar capa» a longitud y latitud.</translation>
    </message>
    <message>
      <source>custom CRS</source>
      <translation>SRC personalizado</translation>
    </message>
    <message>
      <source>{crs} counts longitude westwards or latitude from the planet's centre, which is not supported. Run “Reproject layer” to a CRS on a sphere first.</source>
      <translation>{crs} cuenta la longitud hacia el oeste o la latitud desde el centro del planeta, lo que no se admite. Ejecute antes «Reproyectar capa» a un SRC sobre una esfera.</translation>
    </message>
    <message>
      <source>{count} countries</source>
      <translation>{count} países</translation>
    </message>
    <message>
      <source>“{layer}” is damaged, and cannot be read to its end. Copy or export it again.</source>
      <translation>«{layer}» está dañada y no se puede leer hasta el final. Cópiela o expórtela de nuevo.</translation>
    </message>
    <message>
      <source>Point layer</source>
      <translation>Capa de puntos</translation>
    </message>
    <message>
      <source>Feature</source>
      <translation>Objeto</translation>
    </message>
    <message>
      <source>Feature id</source>
      <translation>Id del objeto</translation>
    </message>
    <message>
      <source>“{file}” holds several tables that could be meant: {tables}. Unpack the one that you want and choose it, or add its name to the path, as in {example}.</source>
      <translation>«{file}» contiene varias tablas posibles: {tables}. Extraiga la que quiera y elíjala, o añada su nombre a la ruta, como en {example}.</translation>
    </message>
    <message>
      <source>QGIS reads “{layer}” as {seen} text, not as {encoding}. Set the encoding under Source in the layer's properties, or choose the file itself, with no selection, filter, edit or join.</source>
      <translation>QGIS lee «{layer}» como texto {seen}, no como {encoding}. Indique la codificación en Fuente, en las propiedades de la capa, o elija el archivo mismo, sin selección, filtro, edición ni unión.</translation>
    </message>
    <message>
      <source>Only “{sheet}” was read from “{file}”. Left out: {others}. To read one, add |layername=NAME.</source>
      <translation>De «{file}» solo se leyó «{sheet}». Quedó fuera: {others}. Para leer una de ellas, añada |layername=NOMBRE.</translation>
    </message>
    <message>
      <source>QGIS finds {seen} rows in “{file}”, which has {rows}: it misreads a quotation mark or the encoding. Choose the file itself, with no selection, filter, edit or join, or save it anew from a spreadsheet.</source>
      <translation>QGIS encuentra {seen} filas en «{file}», que tiene {rows}: interpreta mal unas comillas o la codificación. Elija el propio archivo, sin selección, filtro, edición ni unión, o guárdelo de nuevo desde una hoja de cálculo.</translation>
    </message>
    <message>
      <source>“{file}” is cut short. Copy or export it again.</source>
      <translation>«{file}» está incompleto. Cópielo o expórtelo de nuevo.</translation>
    </message>
    <message>
      <source>Rows above the header of “{layer}” that were passed over: {count}.</source>
      <translation>Filas omitidas sobre el encabezado de «{layer}»: {count}.</translation>
    </message>
    <message>
      <source>They begin with “{text}”.</source>
      <translation>Empiezan por «{text}».</translation>
    </message>
    <message>
      <source>“{layer}” has no features. Check its filter and selection, or choose another layer.</source>
      <translation>«{layer}» no tiene objetos. Revise su filtro y su selección, o elija otra capa.</translation>
    </message>
    <message>
      <source>“{layer}” changed while it was being read. Run again, or save a copy and use that.</source>
      <translation>«{layer}» cambió mientras se leía. Vuelva a ejecutar, o guarde una copia y úsela.</translation>
    </message>
    <message>
      <source>“{layer}” holds lines or polygons, which are measured on the map. Turn off “Use heights (Z)”.</source>
      <translation>«{layer}» contiene líneas o polígonos, que se miden sobre el mapa. Desactive «Usar alturas (Z)».</translation>
    </message>
    <message>
      <source>“{layer}” has no Z values. Turn off “Use heights (Z)”, or add them with “Set Z value”.</source>
      <translation>«{layer}» no tiene valores Z. Desactive «Usar alturas (Z)» o añádalos con «Establecer el valor Z».</translation>
    </message>
    <message>
      <source>“{layer}” holds lines or polygons, and this algorithm takes only points. To find the isolated ones, use “Find global outliers”. If the layer has points too, add |geometrytype=Point to its path.</source>
      <translation>«{layer}» contiene líneas o polígonos, y este algoritmo solo admite puntos. Para encontrar los aislados, use «Buscar valores atípicos globales». Si la capa también tiene puntos, añada |geometrytype=Point a su ruta.</translation>
    </message>
    <message>
      <source>“{layer}” has no field “{field}”. Choose one of: {fields}</source>
      <translation>«{layer}» no tiene el campo «{field}». Elija uno de estos: {fields}</translation>
    </message>
    <message>
      <source>QGIS finds {seen} columns in “{file}”, which has {columns}: it misreads a title or the separator. Choose the file itself, with no selection, filter, edit or join, or save it anew from a spreadsheet.</source>
      <translation>QGIS encuentra {seen} columnas en «{file}», que tiene {columns}: lee mal un título o el separador. Elija el archivo mismo, sin selección, filtro, edición ni unión, o guárdelo de nuevo desde una hoja de cálculo.</translation>
    </message>
    <message>
      <source>QGIS's world map</source>
      <translation>el mapamundi de QGIS</translation>
    </message>
    <message>
      <source>Kept: {KEPT_COUNT}. Moved: {MOVED_COUNT}. Blanked: {BLANKED_COUNT}. Removed: {REMOVED_COUNT}. Outliers that were undecided: {UNDECIDED_COUNT}.</source>
      <translation>Conservados: {KEPT_COUNT}. Movidos: {MOVED_COUNT}. Dejados sin coordenadas: {BLANKED_COUNT}. Quitados: {REMOVED_COUNT}. Valores atípicos sin decisión: {UNDECIDED_COUNT}.</translation>
    </message>
    <message>
      <source>A filter or a selection left out {count} of the review's {total} records, so the cleaned layer lacks them. To clean them all, clear it and run again.</source>
      <translation>Un filtro o una selección dejó fuera {count} de los {total} registros de la revisión, así que faltan en la capa depurada. Para depurarlos todos, quítelo y ejecute de nuevo.</translation>
    </message>
    <message>
      <source>The review holds only outliers, so the cleaned layer lacks all the other records of your data.</source>
      <translation>La revisión solo contiene valores atípicos, así que a la capa depurada le faltan todos los demás registros de sus datos.</translation>
    </message>
    <message>
      <source>Records with a new place that was not used, because their decision is not move: {count}.</source>
      <translation>Registros con un lugar nuevo que no se usó, porque su decisión no es move: {count}.</translation>
    </message>
    <message>
      <source>The review has been reprojected. Old and new coordinates are listed in {crs}, as its input.</source>
      <translation>La revisión se ha reproyectado. Las coordenadas anteriores y nuevas se dan en {crs}, como en su entrada.</translation>
    </message>
    <message>
      <source>Its {field} was “{old}”, and is now “{new}”.</source>
      <translation>Su {field} era «{old}» y ahora es «{new}».</translation>
    </message>
    <message>
      <source>Moved on review.</source>
      <translation>Movido en la revisión.</translation>
    </message>
    <message>
      <source>Moved without review.</source>
      <translation>Movido sin revisión.</translation>
    </message>
    <message>
      <source>Blanked on review.</source>
      <translation>Coordenadas borradas en la revisión.</translation>
    </message>
    <message>
      <source>Blanked without review.</source>
      <translation>Coordenadas borradas sin revisión.</translation>
    </message>
    <message>
      <source>Removed on review.</source>
      <translation>Quitado en la revisión.</translation>
    </message>
    <message>
      <source>Removed without review.</source>
      <translation>Quitado sin revisión.</translation>
    </message>
    <message>
      <source>{record} has the decision “{decision}”. Write keep, move, blank or remove, or leave it empty.</source>
      <translation>{record} tiene la decisión «{decision}». Escriba keep, move, blank o remove, o déjela vacía.</translation>
    </message>
    <message>
      <source>{record} has a typed fix, but no decision. Decide move, or clear its FIX_X and FIX_Y.</source>
      <translation>{record} tiene una corrección escrita, pero ninguna decisión. Decida move, o borre sus FIX_X y FIX_Y.</translation>
    </message>
    <message>
      <source>An outlier, with {field} = {score}.</source>
      <translation>Valor atípico, con {field} = {score}.</translation>
    </message>
    <message>
      <source>In “{layer}”:</source>
      <translation>En «{layer}»:</translation>
    </message>
    <message>
      <source>Further records with a problem: {count}.</source>
      <translation>Otros registros con algún problema: {count}.</translation>
    </message>
    <message>
      <source>{record} has the fix {fix}, which is not two numbers. Correct or clear its FIX_X and FIX_Y.</source>
      <translation>{record} tiene la corrección {fix}, que no son dos números. Corrija o borre sus FIX_X y FIX_Y.</translation>
    </message>
    <message>
      <source>in FIX_X and FIX_Y</source>
      <translation>en FIX_X y FIX_Y</translation>
    </message>
    <message>
      <source>{record} has new coordinates {where} that cannot be a place. Correct them.</source>
      <translation>{record} tiene coordenadas nuevas {where} que no pueden ser un lugar. Corríjalas.</translation>
    </message>
    <message>
      <source>{record} has one new place {here} and another {there}. Make them agree, or undo one.</source>
      <translation>{record} tiene un lugar nuevo {here} y otro {there}. Haga que coincidan, o deshaga uno.</translation>
    </message>
    <message>
      <source>{record} is to be moved, but has no place. Fill in its FIX_X and FIX_Y.</source>
      <translation>{record} debe moverse, pero no tiene lugar. Rellene sus FIX_X y FIX_Y.</translation>
    </message>
    <message>
      <source>{record} has the FIX_CRS “{crs}”, which QGIS does not know. Write one such as EPSG:4326.</source>
      <translation>{record} tiene el FIX_CRS «{crs}», que QGIS no conoce. Escriba uno como EPSG:4326.</translation>
    </message>
    <message>
      <source>{record} has the fix {fix}, which cannot be its place in {crs}. Correct FIX_X and FIX_Y, or name their CRS in FIX_CRS.</source>
      <translation>{record} tiene la corrección {fix}, que no puede ser su lugar en {crs}. Corrija FIX_X y FIX_Y, o indique su SRC en FIX_CRS.</translation>
    </message>
    <message>
      <source>Move to the proposed place</source>
      <translation>Mover al lugar propuesto</translation>
    </message>
    <message>
      <source>Keep, but clear the coordinates</source>
      <translation>Conservar, pero borrar las coordenadas</translation>
    </message>
    <message>
      <source>on the map</source>
      <translation>en el mapa</translation>
    </message>
    <message>
      <source>in {fields}</source>
      <translation>en {fields}</translation>
    </message>
    <message>
      <source>Most records of “{layer}” no longer lie where they were judged. If you changed its CRS without reprojecting it, or the format of its numbers, change that back. To take them as they lie now, delete the field OUT_ORIGIN.</source>
      <translation>La mayoría de los registros de «{layer}» ya no están donde se evaluaron. Si cambió su SRC sin reproyectarla, o el formato de sus números, deshaga ese cambio. Para tomarlos donde están ahora, borre el campo OUT_ORIGIN.</translation>
    </message>
    <message>
      <source>“{layer}” mixes reviews that differ in CRS or coordinate columns. Use each on its own.</source>
      <translation>«{layer}» mezcla revisiones con distinto SRC o distintas columnas de coordenadas. Use cada una por separado.</translation>
    </message>
    <message>
      <source>Records that keep the decision or the fix that they had: {count}.</source>
      <translation>Registros que conservan la decisión o la corrección que tenían: {count}.</translation>
    </message>
    <message>
      <source>Outliers left to review: {count}.</source>
      <translation>Valores atípicos que quedan por revisar: {count}.</translation>
    </message>
    <message>
      <source>Coordinates of “{layer}”: as the review remembers them, in {crs}.</source>
      <translation>Coordenadas de «{layer}»: las que recuerda la revisión, en {crs}.</translation>
    </message>
    <message>
      <source>“{layer}” holds no decisions to carry over.</source>
      <translation>«{layer}» no contiene decisiones que traspasar.</translation>
    </message>
    <message>
      <source>Decisions carried over from “{layer}”, by {means}: {carried}. Not carried over, because the record has other coordinates or is gone: {left}.</source>
      <translation>Decisiones traspasadas desde «{layer}», por {means}: {carried}. Sin traspasar, porque el registro tiene otras coordenadas o ya no está: {left}.</translation>
    </message>
    <message>
      <source>coordinates and values</source>
      <translation>coordenadas y valores</translation>
    </message>
    <message>
      <source>Not carried over, because the record cannot be told from another on its spot: {count}.</source>
      <translation>Sin traspasar, porque el registro no se distingue de otro en el mismo punto: {count}.</translation>
    </message>
    <message>
      <source>“{layer}” has no field OUTLIER. Run “Find misplaced records” on it, and use that result.</source>
      <translation>«{layer}» no tiene el campo OUTLIER. Ejecute antes «Buscar registros mal ubicados» y use ese resultado.</translation>
    </message>
    <message>
      <source>Finding</source>
      <translation>Hallazgo</translation>
    </message>
    <message>
      <source>Record</source>
      <translation>Registro</translation>
    </message>
    <message>
      <source>Cancelled. No result was written.</source>
      <translation>Cancelado. No se escribió ningún resultado.</translation>
    </message>
    <message>
      <source>PLACES and PLACE_FIELDS were not used, because USE_PLACES is off.</source>
      <translation>No se usaron PLACES ni PLACE_FIELDS, porque USE_PLACES está desactivado.</translation>
    </message>
    <message>
      <source>The cell size, extent and mask apply only to the raster, and none was asked for.</source>
      <translation>El tamaño de celda, la extensión y la máscara solo se aplican al ráster, y no se pidió ninguno.</translation>
    </message>
    <message>
      <source>Give a value above 0, or leave it empty.</source>
      <translation>Indique un valor mayor que 0 o déjelo vacío.</translation>
    </message>
    <message>
      <source>A raster cannot be made together with {parameter}. Clear that setting, or skip the raster.</source>
      <translation>No se puede generar un ráster junto con {parameter}. Quite ese ajuste u omita el ráster.</translation>
    </message>
    <message>
      <source>Left out, until you choose them as fields that name places: {fields}.</source>
      <translation>Omitidos hasta que los elija como campos que nombran lugares: {fields}.</translation>
    </message>
    <message>
      <source>Heights (Z) are included in the distances.</source>
      <translation>Las distancias incluyen las alturas (Z).</translation>
    </message>
    <message>
      <source>The layer has Z values, which were not used. Turn on “Use heights (Z)” to include them.</source>
      <translation>La capa tiene valores Z, que no se usaron. Active «Usar alturas (Z)» para incluirlos.</translation>
    </message>
    <message>
      <source>{outlier} (the larger, the more isolated)</source>
      <translation>{outlier} (cuanto más grande, más aislado)</translation>
    </message>
    <message>
      <source>Inlier</source>
      <translation>Valor típico</translation>
    </message>
    <message>
      <source>Not judged</source>
      <translation>Sin evaluar</translation>
    </message>
    <message>
      <source>Suggest new sites</source>
      <translation>Sugerir sitios nuevos</translation>
    </message>
    <message>
      <source>spatial,site,station,network,coverage,gap,facility location,largest empty circle</source>
      <translation>espacial,sitio,estación,red,cobertura,hueco,localización de instalaciones,mayor círculo vacío</translation>
    </message>
    <message>
      <source>Proposes where to add sites, in building order.</source>
      <translation>Propone dónde añadir sitios, en orden de construcción.</translation>
    </message>
    <message>
      <source>Proposes where the next stations, shops or clinics should go. Each site takes the existing and the earlier ones into account. Distances are as the crow flies.
The sites keep to the land that your points span, or to an area that you give. All of it is served evenly, unless you give points to serve, such as donors or towns. With those, no site need exist yet.
The result has the fields RANK (the building order), GAP (the distance to the nearest existing or earlier site), MEAN_AFTER and MAX_AFTER (the average and the worst distance once it is built), in metres, and NEAR_TOWN.</source>
      <translation>Propone dónde deberían ir las próximas estaciones, tiendas o clínicas. Cada sitio tiene en cuenta los existentes y los anteriores. Las distancias son en línea recta.
Los sitios se limitan a la tierra firme que abarcan sus puntos, o al área que usted indique. Toda ella se atiende por igual, salvo que indique puntos a los que dar servicio, como donantes o localidades. Con ellos, no hace falta que exista aún ningún sitio.
El resultado tiene los campos RANK (el orden de construcción), GAP (la distancia al sitio existente o anterior más cercano), MEAN_AFTER y MAX_AFTER (la distancia media y la peor una vez construido), en metros, y NEAR_TOWN.</translation>
    </message>
    <message>
      <source>Points in any CRS, or a table with coordinate columns. Those outside the area count too. If there is no site yet, leave it empty and give the points to serve.</source>
      <translation>Puntos en cualquier SRC, o una tabla con columnas de coordenadas. También cuentan los que están fuera del área. Si aún no hay ningún sitio, déjelo vacío e indique los puntos a los que dar servicio.</translation>
    </message>
    <message>
      <source>At most 1,000. You get fewer if no further site would help.</source>
      <translation>Como máximo 1.000. Obtendrá menos si ningún otro sitio ayuda.</translation>
    </message>
    <message>
      <source>Polygons that the new sites must lie in. Empty takes the area that all the given points span (their convex hull). If they are spread over land, it keeps to that of their countries.</source>
      <translation>Polígonos en los que deben estar los sitios nuevos. Si se deja vacío, se toma el área que abarcan todos los puntos indicados (su envolvente convexa). Si están repartidos por tierra firme, se limita a la de sus países.</translation>
    </message>
    <message>
      <source>The average does the most good overall. The largest gap puts the worst-served place first.</source>
      <translation>La media logra el mayor beneficio en conjunto. El mayor hueco da prioridad al lugar peor atendido.</translation>
    </message>
    <message>
      <source>Such as donors or towns. Empty serves all of the area evenly.</source>
      <translation>Por ejemplo, donantes o pueblos. Si se deja vacío, se atiende toda el área por igual.</translation>
    </message>
    <message>
      <source>Such as its population. Points whose weight is 0 or missing are left out.</source>
      <translation>Por ejemplo, su población. Se excluyen los puntos sin peso o con peso 0.</translation>
    </message>
    <message>
      <source>Chooses only among these, such as schools, and keeps their attributes.</source>
      <translation>Elige solo entre estos, por ejemplo escuelas, y conserva sus atributos.</translation>
    </message>
    <message>
      <source>In building order, and in the CRS of the existing sites.</source>
      <translation>En orden de construcción y en el SRC de los sitios existentes.</translation>
    </message>
    <message>
      <source>Existing sites</source>
      <translation>Sitios existentes</translation>
    </message>
    <message>
      <source>Number of new sites</source>
      <translation>Número de sitios nuevos</translation>
    </message>
    <message>
      <source>Area</source>
      <translation>Área</translation>
    </message>
    <message>
      <source>Goal</source>
      <translation>Objetivo</translation>
    </message>
    <message>
      <source>Points to serve</source>
      <translation>Puntos que atender</translation>
    </message>
    <message>
      <source>Weight of each point</source>
      <translation>Peso de cada punto</translation>
    </message>
    <message>
      <source>Candidate sites</source>
      <translation>Sitios candidatos</translation>
    </message>
    <message>
      <source>New sites</source>
      <translation>Sitios nuevos</translation>
    </message>
    <message>
      <source>One HTML file with maps of before and after, and what each site gains.</source>
      <translation>Un archivo HTML con mapas de antes y después, y lo que aporta cada sitio.</translation>
    </message>
    <message>
      <source>Average distance to the nearest existing site</source>
      <translation>Distancia media al sitio existente más próximo</translation>
    </message>
    <message>
      <source>Worst distance to the nearest existing site</source>
      <translation>Peor distancia al sitio existente más próximo</translation>
    </message>
    <message>
      <source>Give the points to serve as DEMAND, or leave it empty.</source>
      <translation>Indique en DEMAND los puntos que atender, o déjelo vacío.</translation>
    </message>
    <message>
      <source>Give INPUT, DEMAND or both.</source>
      <translation>Indique INPUT, DEMAND o ambos.</translation>
    </message>
    <message>
      <source>Choosing sites</source>
      <translation>Eligiendo los sitios</translation>
    </message>
    <message>
      <source>“{layer}” has coordinates in several UTM zones: the column “{field}” names {zones}. Save the rows of each zone as a table of their own, and give each its CRS. If these are no UTM zones, rename that column.</source>
      <translation>«{layer}» tiene coordenadas en varios husos UTM: la columna «{field}» indica {zones}. Guarde las filas de cada huso en una tabla aparte y dé a cada una su SRC. Si no son husos UTM, cambie el nombre de esa columna.</translation>
    </message>
    <message>
      <source>The column “{field}” does not tell which coordinate is first, so latitude was taken to be. If longitude is, rename the column to lon_lat.</source>
      <translation>La columna «{field}» no indica qué coordenada va primero, así que se supuso que la latitud. Si es la longitud, cambie el nombre de la columna a lon_lat.</translation>
    </message>
    <message>
      <source>The places in the column “{field}” are at sea if latitude is first, and on land if longitude is. Rename the column to lat_lon or lon_lat, to say which.</source>
      <translation>Los lugares de la columna «{field}» caen en el mar si la latitud va primero, y en tierra si va primero la longitud. Cambie el nombre de la columna a lat_lon o lon_lat para aclararlo.</translation>
    </message>
    <message>
      <source>In the column “{field}” longitude is first, as the world map confirms.</source>
      <translation>En la columna «{field}» la longitud va primero, como confirma el mapa del mundo.</translation>
    </message>
    <message>
      <source>In “{field}”, O could be west, as in Spanish, or east, as in German. Replace it with W or E.</source>
      <translation>En «{field}», O podría ser oeste, como en español, o este, como en alemán. Sustitúyala por W o E.</translation>
    </message>
    <message>
      <source>In “{layer}”, “{value}” could have thousands or decimals, and its column does not tell. Write the numbers without a mark between thousands, or give one of them a fourth decimal.</source>
      <translation>En «{layer}», «{value}» podría llevar miles o decimales, y su columna no lo aclara. Escriba los números sin separador de miles o añada a uno de ellos un cuarto decimal.</translation>
    </message>
    <message>
      <source>“{file}” is empty. Copy or export it again.</source>
      <translation>«{file}» está vacío. Cópielo o expórtelo de nuevo.</translation>
    </message>
    <message>
      <source>In “{file}”, line {line} has more values than the header has names. Name every column, and put quotation marks around a value that holds the separator.</source>
      <translation>En «{file}», la línea {line} tiene más valores que nombres el encabezado. Dé nombre a todas las columnas y ponga entre comillas los valores que contengan el separador.</translation>
    </message>
    <message>
      <source>In “{file}”, a quotation mark in line {line} is not closed where it should be. Remove it.</source>
      <translation>En «{file}», unas comillas de la línea {line} no se cierran donde deberían. Quítelas.</translation>
    </message>
    <message>
      <source>“{file}” cannot be unpacked: {error}. Unpack it yourself, or copy or download it again.</source>
      <translation>«{file}» no se puede descomprimir: {error}. Descomprímalo usted, o cópielo o descárguelo de nuevo.</translation>
    </message>
    <message>
      <source>“{file}” cannot be read: {error}. Close it in other programs, and check your rights.</source>
      <translation>No se puede leer «{file}»: {error}. Ciérrelo en otros programas y compruebe sus permisos.</translation>
    </message>
    <message>
      <source>“{file}” is not {encoding} text, from line {line} on. Give its encoding, such as windows-1252 or UTF-16, in “Encoding of text files” (ENCODING), or save it as “CSV UTF-8”.</source>
      <translation>«{file}» no es texto {encoding} a partir de la línea {line}. Indique su codificación, como windows-1252 o UTF-16, en «Codificación de los archivos de texto» (ENCODING), o guárdelo como «CSV UTF-8».</translation>
    </message>
    <message>
      <source>The encoding “{encoding}” is not known. In ENCODING, give one such as windows-1252 or UTF-16.</source>
      <translation>No se conoce la codificación «{encoding}». En ENCODING, indique una como windows-1252 o UTF-16.</translation>
    </message>
    <message>
      <source>That format takes at most {limit} fields, and the result has {count} or more. Save as a CSV file or a temporary layer, or drop some fields first.</source>
      <translation>Ese formato admite como máximo {limit} campos, y el resultado tiene {count} o más. Guarde como archivo CSV o como capa temporal, o quite antes algunos campos.</translation>
    </message>
    <message>
      <source>Save as a GeoPackage.</source>
      <translation>Guarde como GeoPackage.</translation>
    </message>
    <message>
      <source>{parameter} could not be written. {detail} If the format cannot hold these features, such as any without geometry, save as a GeoPackage. Otherwise check the free disk space, and that no other program has the file open.</source>
      <translation>No se pudo escribir {parameter}. {detail} Si el formato no admite estos objetos, como los que no tienen geometría, guarde como GeoPackage. Si no, revise el espacio libre en disco y que ningún otro programa tenga abierto el archivo.</translation>
    </message>
    <message>
      <source>It cannot hold a CRS that has no EPSG code. Save as a GeoPackage, or reproject first.</source>
      <translation>No admite un SRC sin código EPSG. Guarde como GeoPackage, o reproyecte antes.</translation>
    </message>
    <message>
      <source>Choose another name.</source>
      <translation>Elija otro nombre.</translation>
    </message>
    <message>
      <source>Choose another file, or add a layer with a new name to this one: in the dialog with “Save to GeoPackage…”, in a script with {example}</source>
      <translation>Elija otro archivo o añada a este una capa con un nombre nuevo: en el diálogo, con «Guardar en GeoPackage…»; en un script, con {example}</translation>
    </message>
    <message>
      <source>That file cannot be read, and may hold your work ({error}). Delete it, or choose another name.</source>
      <translation>Ese archivo no se puede leer y podría contener su trabajo ({error}). Bórrelo, o elija otro nombre.</translation>
    </message>
    <message>
      <source>Another layer has the same file name, and would share its .qml style file.</source>
      <translation>Otra capa tiene el mismo nombre de archivo y compartiría su archivo de estilo .qml.</translation>
    </message>
    <message>
      <source>It holds a review that has been edited, and the edits would be lost.</source>
      <translation>Contiene una revisión que se ha editado, y los cambios se perderían.</translation>
    </message>
    <message>
      <source>It holds a review with no fingerprint: a copy, or from an earlier release. It may have been edited.</source>
      <translation>Contiene una revisión sin huella: es una copia, o procede de una versión anterior. Puede haberse editado.</translation>
    </message>
    <message>
      <source>Another output goes to the same place.</source>
      <translation>Otra salida va al mismo lugar.</translation>
    </message>
    <message>
      <source>Replacing that file would delete its other layers: {layers}.</source>
      <translation>Reemplazar ese archivo borraría sus otras capas: {layers}.</translation>
    </message>
    <message>
      <source>Its file {name} would belong to other data too.</source>
      <translation>Su archivo {name} pertenecería también a otros datos.</translation>
    </message>
    <message>
      <source>{name} is in the way. Delete it, or choose another name.</source>
      <translation>{name} estorba. Bórrelo, o elija otro nombre.</translation>
    </message>
    <message>
      <source>{name} is open. Remove it from QGIS and close it in other programs, or choose another name.</source>
      <translation>{name} está abierto. Quítelo de QGIS y ciérrelo en otros programas, o elija otro nombre.</translation>
    </message>
    <message>
      <source>It would overwrite an input.</source>
      <translation>Sobrescribiría una entrada.</translation>
    </message>
    <message>
      <source>That file cannot be checked for other layers ({error}). Delete it, or choose another name.</source>
      <translation>No se puede comprobar si ese archivo tiene otras capas ({error}). Bórrelo o elija otro nombre.</translation>
    </message>
    <message>
      <source>Its folder does not exist. Create it, or choose another.</source>
      <translation>Su carpeta no existe. Créela o elija otra.</translation>
    </message>
    <message>
      <source>You may not write there. Choose another folder or name.</source>
      <translation>No tiene permiso para escribir ahí. Elija otra carpeta u otro nombre.</translation>
    </message>
    <message>
      <source>That is a folder. Give a file name.</source>
      <translation>Es una carpeta. Indique un nombre de archivo.</translation>
    </message>
    <message>
      <source>Texts that got an apostrophe in front, so that a spreadsheet does not compute them: {count}.</source>
      <translation>Textos a los que se antepuso un apóstrofo para que una hoja de cálculo no los calcule: {count}.</translation>
    </message>
    <message>
      <source>Only {found} of {written} features were stored.</source>
      <translation>Solo se guardaron {found} de {written} objetos.</translation>
    </message>
    <message>
      <source>That format does not allow some field names, so they were changed: {names}.</source>
      <translation>Ese formato no permite algunos nombres de campo, así que se cambiaron: {names}.</translation>
    </message>
    <message>
      <source>A sheet holds at most {limit} rows.</source>
      <translation>Una hoja admite como máximo {limit} filas.</translation>
    </message>
    <message>
      <source>That format cannot hold geometry that mixes points, lines or polygons.</source>
      <translation>Ese formato no admite geometrías que mezclen puntos, líneas o polígonos.</translation>
    </message>
    <message>
      <source>That format cannot hold geometry that is not a longitude and a latitude on the globe.</source>
      <translation>Ese formato no admite geometrías que no sean una longitud y una latitud dentro del globo.</translation>
    </message>
    <message>
      <source>That format cannot hold the M values of the geometry.</source>
      <translation>Ese formato no admite los valores M de la geometría.</translation>
    </message>
    <message>
      <source>That format cannot hold the curves of the geometry.</source>
      <translation>Ese formato no admite las curvas de la geometría.</translation>
    </message>
    <message>
      <source>That format cannot hold geometry of which only some has Z or M values.</source>
      <translation>Ese formato no admite que solo algunas geometrías tengan valores Z o M.</translation>
    </message>
    <message>
      <source>Its layer is being edited. Stop editing it, or choose another name.</source>
      <translation>Su capa está en edición. Termine de editarla, o elija otro nombre.</translation>
    </message>
    <message>
      <source>PostgreSQL would cut that name short.</source>
      <translation>PostgreSQL recortaría ese nombre.</translation>
    </message>
    <message>
      <source>That table shares its rows with another.</source>
      <translation>Esa tabla comparte sus filas con otra.</translation>
    </message>
    <message>
      <source>That name belongs to a view, or to a table of another user.</source>
      <translation>Ese nombre es de una vista o de una tabla de otro usuario.</translation>
    </message>
    <message>
      <source>That table cannot be replaced, because other objects depend on it: {objects}.</source>
      <translation>Esa tabla no se puede reemplazar, porque otros objetos dependen de ella: {objects}.</translation>
    </message>
    <message>
      <source>Another program is using that table. Try again later, or choose another name.</source>
      <translation>Otro programa está usando esa tabla. Inténtelo más tarde, o elija otro nombre.</translation>
    </message>
    <message>
      <source>Its rows were changed at the last moment.</source>
      <translation>Sus filas se modificaron en el último momento.</translation>
    </message>
    <message>
      <source>The database would not let it be written: {error}</source>
      <translation>La base de datos no permitiría escribirla: {error}</translation>
    </message>
    <message>
      <source>That name belongs to a view, a raster or a system table.</source>
      <translation>Ese nombre es de una vista, un ráster o una tabla del sistema.</translation>
    </message>
    <message>
      <source>The style of “{layer}” was not saved. {reason}</source>
      <translation>No se guardó el estilo de «{layer}». {reason}</translation>
    </message>
    <message>
      <source>An unfinished output could not be cleared away: {error}</source>
      <translation>No se pudo retirar una salida inacabada: {error}</translation>
    </message>
    <message>
      <source>That format cannot hold the control characters in the field “{field}”.</source>
      <translation>Ese formato no admite los caracteres de control del campo «{field}».</translation>
    </message>
    <message>
      <source>That format would take text in brackets in the field “{field}” for JSON.</source>
      <translation>Ese formato tomaría por JSON el texto entre corchetes o llaves del campo «{field}».</translation>
    </message>
    <message>
      <source>That format holds at most {limit} bytes of text, and the field “{field}” has more.</source>
      <translation>Ese formato admite como máximo {limit} bytes de texto, y el campo «{field}» tiene más.</translation>
    </message>
    <message>
      <source>“{layer}” has too few distinct locations: {found}. These settings need at least {needed}.</source>
      <translation>«{layer}» tiene muy pocas ubicaciones distintas: {found}. Esta configuración necesita al menos {needed}.</translation>
    </message>
    <message>
      <source>“{layer}” has too few usable points: {found}. These settings need at least {needed}.</source>
      <translation>«{layer}» tiene muy pocos puntos utilizables: {found}. Esta configuración necesita al menos {needed}.</translation>
    </message>
    <message>
      <source>Set the number of neighbours to {most_neighbors} or less, or use a layer with more points.</source>
      <translation>Fije la cantidad de vecinos en {most_neighbors} o menos, o use una capa con más puntos.</translation>
    </message>
    <message>
      <source>Use a layer with more points, and check its filter and selection.</source>
      <translation>Use una capa con más puntos y revise su filtro y su selección.</translation>
    </message>
    <message>
      <source>The CRS of “{layer}” is in degrees, but {count} of its points, such as ({x}, {y}), cannot be a longitude and a latitude. If they are metres or feet, set the right CRS; if the columns are swapped, swap them back.</source>
      <translation>El SRC de «{layer}» está en grados, pero {count} de sus puntos, como ({x}, {y}), no pueden ser una longitud y una latitud. Si son metros o pies, asigne el SRC correcto; si las columnas están intercambiadas, vuelva a intercambiarlas.</translation>
    </message>
    <message>
      <source>The coordinates of {count} records in “{layer}”, such as ({x}, {y}), are whole numbers that cannot be degrees. They may have lost their decimal point, as happens in a spreadsheet that expects a decimal comma: export the table again from its source. If they are metres or feet, set the right CRS.</source>
      <translation>Las coordenadas de {count} registros de «{layer}», como ({x}, {y}), son números enteros que no pueden ser grados. Puede que hayan perdido el punto decimal, como ocurre en una hoja de cálculo que espera una coma decimal: exporte de nuevo la tabla desde su origen. Si son metros o pies, asigne el SRC correcto.</translation>
    </message>
    <message>
      <source>“{layer}” has no CRS that places it on the Earth, as the other layer has. Set its CRS.</source>
      <translation>«{layer}» no tiene un SRC que la sitúe en la Tierra, como sí lo tiene la otra capa. Asígnele su SRC.</translation>
    </message>
    <message>
      <source>“{layer}” has no CRS that places it on the Earth. Set its CRS, or choose planar distances.</source>
      <translation>«{layer}» no tiene un SRC que la sitúe en la Tierra. Asígnele su SRC o elija distancias planas.</translation>
    </message>
    <message>
      <source>Give a whole number of at least {least}. The limit is {limit}.</source>
      <translation>Indique un número entero no menor que {least}. El límite es {limit}.</translation>
    </message>
    <message>
      <source>The percent sets the threshold too. Clear one of them.</source>
      <translation>El porcentaje también define el umbral. Vacíe uno de los dos.</translation>
    </message>
    <message>
      <source>Give a value above 0 and at most 50, or leave it empty.</source>
      <translation>Indique un valor mayor que 0 y como máximo 50, o déjelo vacío.</translation>
    </message>
    <message>
      <source>Give a value of at least 0, or leave it empty.</source>
      <translation>Indique un valor no menor que 0, o déjelo vacío.</translation>
    </message>
    <message>
      <source>The raster would have {columns} by {rows} cells, and the limit is {limit} cells. Set a larger cell size (it is in the units of the layer's CRS) or a smaller extent, or leave the cell size empty.</source>
      <translation>El ráster tendría {columns} por {rows} celdas, y el límite es de {limit} celdas. Indique un tamaño de celda mayor (en las unidades del SRC de la capa) o una extensión menor, o deje vacío el tamaño de celda.</translation>
    </message>
    <message>
      <source>{apart}, among the records of {other}.</source>
      <translation>{apart}, entre los registros de {other}.</translation>
    </message>
    <message>
      <source>Its {column} is {value}, but it lies in {town}.</source>
      <translation>Su {column} es {value}, pero está en {town}.</translation>
    </message>
    <message>
      <source>Its {column} is {value}, but on the map it lies {gap} from there</source>
      <translation>Su {column} es {value}, pero en el mapa queda a {gap} de allí</translation>
    </message>
    <message>
      <source>Its {column} is {value}, but it lies {gap} from the other record there</source>
      <translation>Su {column} es {value}, pero queda a {gap} del otro registro de allí</translation>
    </message>
    <message>
      <source>Its {column} is {value}, but it lies {gap} from the {count} other records there</source>
      <translation>Su {column} es {value}, pero queda a {gap} de los otros {count} registros de allí</translation>
    </message>
    <message>
      <source>{claim}, among those of {other}.</source>
      <translation>{claim}, entre los de {other}.</translation>
    </message>
    <message>
      <source>Its {other} confirms where it lies, so its {column} is probably wrong.</source>
      <translation>Su {other} confirma dónde está, así que el error está probablemente en su {column}.</translation>
    </message>
    <message>
      <source>Records with {count} different values of {column} lie on this very spot, which may be a geocoder's fallback.</source>
      <translation>En este mismo punto hay registros con {count} valores distintos de {column}; puede ser el punto de reserva de un geocodificador.</translation>
    </message>
    <message>
      <source>It lies in the sea, {gap} from land, while the other records are on land.</source>
      <translation>Está en el mar, a {gap} de tierra, mientras que los demás registros están en tierra.</translation>
    </message>
    <message>
      <source>Both coordinates are 0.</source>
      <translation>Las dos coordenadas son 0.</translation>
    </message>
    <message>
      <source>{apart}: {axis} is 0.</source>
      <translation>{apart}: {axis} es 0.</translation>
    </message>
    <message>
      <source>{apart}: both coordinates are 0.</source>
      <translation>{apart}: ambas coordenadas son 0.</translation>
    </message>
    <message>
      <source>{apart}: one coordinate is a copy of the other.</source>
      <translation>{apart}: una coordenada es copia de la otra.</translation>
    </message>
    <message>
      <source>These are not degrees, but probably metres or feet in a projected CRS.</source>
      <translation>No son grados, sino probablemente metros o pies de un SRC proyectado.</translation>
    </message>
    <message>
      <source>Off the globe, and no repair fits.</source>
      <translation>Fuera del globo, y ninguna corrección encaja.</translation>
    </message>
    <message>
      <source>{axis} is {value}, which is off the globe, and no repair fits.</source>
      <translation>{axis} es {value}, que queda fuera del globo, y ninguna corrección encaja.</translation>
    </message>
    <message>
      <source>{axis} is {value}, which stands for “unknown”.</source>
      <translation>{axis} es {value}, que significa «desconocido».</translation>
    </message>
    <message>
      <source>Its coordinates are far coarser than the others, so it may be up to {distance} from its true place.</source>
      <translation>Sus coordenadas son mucho menos precisas que las demás, así que puede estar hasta a {distance} de su lugar verdadero.</translation>
    </message>
    <message>
      <source>From row to row a coordinate rises by exactly 1, as when a cell is dragged down in a spreadsheet.</source>
      <translation>De una fila a otra una coordenada aumenta exactamente en 1, como al arrastrar una celda en una hoja de cálculo.</translation>
    </message>
    <message>
      <source>The series starts at {place}.</source>
      <translation>La serie empieza en {place}.</translation>
    </message>
    <message>
      <source>More than one repair fits, so no place is proposed: {places}.</source>
      <translation>Encaja más de una corrección, así que no se propone ningún lugar: {places}.</translation>
    </message>
    <message>
      <source>Both coordinates have the wrong sign</source>
      <translation>Ambas coordenadas tienen el signo equivocado</translation>
    </message>
    <message>
      <source>{axis} has the wrong sign</source>
      <translation>{axis} tiene el signo equivocado</translation>
    </message>
    <message>
      <source>Both decimal points are misplaced</source>
      <translation>Ambos separadores decimales están desplazados</translation>
    </message>
    <message>
      <source>{axis} has its decimal point misplaced</source>
      <translation>{axis} tiene desplazado el separador decimal</translation>
    </message>
    <message>
      <source>Degrees and minutes were written as a decimal</source>
      <translation>Los grados y minutos se escribieron como un decimal</translation>
    </message>
    <message>
      <source>The coordinates are degrees</source>
      <translation>Las coordenadas son grados</translation>
    </message>
    <message>
      <source>The coordinates are swapped</source>
      <translation>Las coordenadas están intercambiadas</translation>
    </message>
    <message>
      <source>{slip}, here or in the other records. Nothing tells which, so no place is proposed.</source>
      <translation>{slip}, aquí o en los demás registros. Nada indica dónde, así que no se propone ningún lugar.</translation>
    </message>
    <message>
      <source>{slip}: at {place} it fits the map.</source>
      <translation>{slip}: en {place} concuerda con el mapa.</translation>
    </message>
    <message>
      <source>{slip}: at {place} it lies {distance} from other records.</source>
      <translation>{slip}: en {place} queda a {distance} de otros registros.</translation>
    </message>
    <message>
      <source>Off the globe</source>
      <translation>Fuera del globo</translation>
    </message>
    <message>
      <source>{gap} from the place that it names</source>
      <translation>A {gap} del lugar que nombra</translation>
    </message>
    <message>
      <source>{gap} from the rest of its group</source>
      <translation>A {gap} del resto de su grupo</translation>
    </message>
    <message>
      <source>{gap} from the rest</source>
      <translation>A {gap} del resto</translation>
    </message>
    <message>
      <source>The longitude</source>
      <translation>La longitud</translation>
    </message>
    <message>
      <source>The latitude</source>
      <translation>La latitud</translation>
    </message>
    <message>
      <source>Rounded coordinates</source>
      <translation>Coordenadas redondeadas</translation>
    </message>
    <message>
      <source>Right place, wrong label</source>
      <translation>Lugar correcto, etiqueta equivocada</translation>
    </message>
    <message>
      <source>Far from the rest</source>
      <translation>Lejos del resto</translation>
    </message>
    <message>
      <source>Far from the place it names</source>
      <translation>Lejos del lugar que nombra</translation>
    </message>
    <message>
      <source>Among another group</source>
      <translation>Entre otro grupo</translation>
    </message>
    <message>
      <source>In the sea</source>
      <translation>En el mar</translation>
    </message>
    <message>
      <source>On a shared fallback spot</source>
      <translation>En un punto de reserva compartido</translation>
    </message>
    <message>
      <source>Metres or feet among degrees</source>
      <translation>Metros o pies entre grados</translation>
    </message>
    <message>
      <source>Both coordinates the same</source>
      <translation>Ambas coordenadas iguales</translation>
    </message>
    <message>
      <source>A stand-in for “unknown”</source>
      <translation>Un valor que significa «desconocido»</translation>
    </message>
    <message>
      <source>A coordinate is 0</source>
      <translation>Una coordenada es 0</translation>
    </message>
    <message>
      <source>Degrees and minutes as a decimal</source>
      <translation>Grados y minutos como decimal</translation>
    </message>
    <message>
      <source>Degrees in a projected layer</source>
      <translation>Grados en una capa proyectada</translation>
    </message>
    <message>
      <source>Decimal point misplaced</source>
      <translation>Separador decimal desplazado</translation>
    </message>
    <message>
      <source>Wrong sign</source>
      <translation>Signo equivocado</translation>
    </message>
    <message>
      <source>Coordinates swapped</source>
      <translation>Coordenadas intercambiadas</translation>
    </message>
    <message>
      <source>A series dragged down</source>
      <translation>Una serie arrastrada hacia abajo</translation>
    </message>
    <message>
      <source>It lies {distance} from {town}.</source>
      <translation>Está a {distance} de {town}.</translation>
    </message>
    <message>
      <source>It lies in {town}.</source>
      <translation>Está en {town}.</translation>
    </message>
    <message>
      <source>It is one of {count} that lie together.</source>
      <translation>Es uno de {count} que están juntos.</translation>
    </message>
    <message>
      <source>This spot has {count} records.</source>
      <translation>Este punto tiene {count} registros.</translation>
    </message>
    <message>
      <source>the towns of GeoNames (CC BY 4.0)</source>
      <translation>las localidades de GeoNames (CC BY 4.0)</translation>
    </message>
    <message>
      <source>postcode in {column}</source>
      <translation>código postal en {column}</translation>
    </message>
    <message>
      <source>Few records lie at the places of “{layer}” that they name. Check the CRS of both layers.</source>
      <translation>Pocos registros están en los lugares de «{layer}» que nombran. Revise el SRC de las dos capas.</translation>
    </message>
    <message>
      <source>No field of the records holds the names of the places in “{layer}”. Check that both spell them alike, and check PLACES_FIELD and PLACE_FIELDS.</source>
      <translation>Ningún campo de los registros contiene los nombres de los lugares de «{layer}». Compruebe que se escriben igual, y revise PLACES_FIELD y PLACE_FIELDS.</translation>
    </message>
    <message>
      <source>{points} points with {neighbors} neighbours each is too much: points times neighbours may be at most {limit}. Set fewer neighbours, or split the layer.</source>
      <translation>{points} puntos con {neighbors} vecinos cada uno es demasiado: puntos por vecinos no puede superar {limit}. Indique menos vecinos o divida la capa.</translation>
    </message>
    <message>
      <source>Planar distances in “{layer}” would mix degrees with heights. Choose automatic distances.</source>
      <translation>Las distancias planas en «{layer}» mezclarían grados con alturas. Elija distancias automáticas.</translation>
    </message>
    <message>
      <source>“{layer}” has no usable points: {reasons}. Check its coordinates and its CRS.</source>
      <translation>«{layer}» no tiene puntos utilizables: {reasons}. Compruebe sus coordenadas y su SRC.</translation>
    </message>
    <message>
      <source>No geometry</source>
      <translation>Sin geometría</translation>
    </message>
    <message>
      <source>Not a point</source>
      <translation>No es un punto</translation>
    </message>
    <message>
      <source>Several parts; run Multipart to singleparts first</source>
      <translation>Varias partes; ejecute antes Multiparte a monoparte</translation>
    </message>
    <message>
      <source>Empty geometry or invalid coordinates</source>
      <translation>Geometría vacía o coordenadas no válidas</translation>
    </message>
    <message>
      <source>No Z value</source>
      <translation>Sin valor Z</translation>
    </message>
    <message>
      <source>Latitude or longitude out of range</source>
      <translation>Latitud o longitud fuera de rango</translation>
    </message>
    <message>
      <source>Coordinates cannot be transformed</source>
      <translation>No se pueden transformar las coordenadas</translation>
    </message>
    <message>
      <source>Group too small to judge</source>
      <translation>Grupo demasiado pequeño para evaluarlo</translation>
    </message>
    <message>
      <source>Group has no reference points</source>
      <translation>El grupo no tiene puntos de referencia</translation>
    </message>
    <message>
      <source>Group has too few distinct locations</source>
      <translation>El grupo tiene muy pocas ubicaciones distintas</translation>
    </message>
    <message>
      <source>Group has too few reference points</source>
      <translation>El grupo tiene muy pocos puntos de referencia</translation>
    </message>
    <message>
      <source>Coordinates missing or not readable</source>
      <translation>Coordenadas ausentes o ilegibles</translation>
    </message>
    <message>
      <source>(no value)</source>
      <translation>(sin valor)</translation>
    </message>
    <message>
      <source>Give a whole number from 1 to {most_sites}.</source>
      <translation>Indique un número entero de 1 a {most_sites}.</translation>
    </message>
    <message>
      <source>The points of “{layer}” lie on one spot or one line. Give polygons for the new sites as AREA.</source>
      <translation>Los puntos de «{layer}» están en un solo lugar o en una línea. Indique en AREA los polígonos donde pueden estar los sitios nuevos.</translation>
    </message>
    <message>
      <source>“{layer}” covers no area. Choose a layer with polygons, and check its filter, selection and CRS.</source>
      <translation>«{layer}» no cubre ningún área. Elija una capa con polígonos y revise su filtro, su selección y su SRC.</translation>
    </message>
    <message>
      <source>Weights of “{layer}” that are negative or infinite: {impossible}. Correct them, or use others.</source>
      <translation>Pesos negativos o infinitos en «{layer}»: {impossible}. Corríjalos o use otros.</translation>
    </message>
    <message>
      <source>No usable point of “{layer}” has a weight above 0. Choose a field that holds numbers, or none.</source>
      <translation>Ningún punto utilizable de «{layer}» tiene un peso mayor que 0. Elija un campo con números, o ninguno.</translation>
    </message>
    <message>
      <source>layer units</source>
      <translation>unidades de la capa</translation>
    </message>
    <message>
      <source>degrees</source>
      <translation>grados</translation>
    </message>
    <message>
      <source>1,234.5</source>
      <translation>1.234,5</translation>
    </message>
    <message>
      <source>Spatial Outliers manual</source>
      <translation>Manual de Valores atípicos espaciales (en inglés)</translation>
    </message>
    <message>
      <source>Back</source>
      <translation>Atrás</translation>
    </message>
    <message>
      <source>Contents</source>
      <translation>Índice</translation>
    </message>
    <message>
      <source>This plugin needs Python {oldest} or later, but this QGIS has {found}: install a newer QGIS.</source>
      <translation>Este complemento necesita Python {oldest} o posterior, pero este QGIS tiene {found}: instale un QGIS más reciente.</translation>
    </message>
    <message>
      <source>Outlier: above its group's threshold</source>
      <translation>Valor atípico: supera el umbral de su grupo</translation>
    </message>
    <message>
      <source>Outlier</source>
      <translation>Valor atípico</translation>
    </message>
    <message>
      <source>Outliers: {outliers} of {judged} ({percent} %)</source>
      <translation>Valores atípicos: {outliers} de {judged} ({percent} %)</translation>
    </message>
    <message>
      <source>This threshold was chosen in the panel.</source>
      <translation>Este umbral se eligió en el panel.</translation>
    </message>
    <message>
      <source>The report is saved as {file}.</source>
      <translation>El informe se ha guardado como {file}.</translation>
    </message>
    <message>
      <source>In the Layers panel, click a result. Or start a run, here or in the Processing Toolbox:</source>
      <translation>En el panel Capas, haga clic en un resultado. O inicie una ejecución, aquí o en la Caja de herramientas de Procesos:</translation>
    </message>
    <message>
      <source>It has no place on this map.</source>
      <translation>No tiene lugar en este mapa.</translation>
    </message>
    <message>
      <source>Where it is</source>
      <translation>Dónde está</translation>
    </message>
    <message>
      <source>Where it would move</source>
      <translation>Adónde se movería</translation>
    </message>
    <message>
      <source>Where it says it belongs</source>
      <translation>Dónde dice estar</translation>
    </message>
    <message>
      <source>{count} more on its spot</source>
      <translation>{count} más en el mismo punto</translation>
    </message>
    <message>
      <source>Others of {place}</source>
      <translation>Otros de {place}</translation>
    </message>
    <message>
      <source>Countries</source>
      <translation>Países</translation>
    </message>
    <message>
      <source>Regions</source>
      <translation>Regiones</translation>
    </message>
    <message>
      <source>Not flagged</source>
      <translation>Sin marcar</translation>
    </message>
    <message>
      <source>Not flagged ({score})</source>
      <translation>Sin marcar ({score})</translation>
    </message>
    <message>
      <source>Wrong label: {place}</source>
      <translation>Etiqueta errónea: {place}</translation>
    </message>
    <message>
      <source>Not in {place}</source>
      <translation>No está en {place}</translation>
    </message>
    <message>
      <source>Move</source>
      <translation>Mover</translation>
    </message>
    <message>
      <source>Blank</source>
      <translation>Vaciar</translation>
    </message>
    <message>
      <source>Decision</source>
      <translation>Decisión</translation>
    </message>
    <message>
      <source>{count} records</source>
      <translation>{count} registros</translation>
    </message>
    <message>
      <source>The whole finding</source>
      <translation>Todo el hallazgo</translation>
    </message>
    <message>
      <source>This layer cannot be edited. Right-click it, choose Export → Save Features As, and work on that copy.</source>
      <translation>Esta capa no se puede editar. Haga clic derecho en ella, elija Exportar → Guardar objetos como y trabaje en esa copia.</translation>
    </message>
    <message>
      <source>Reading the layer…</source>
      <translation>Leyendo la capa…</translation>
    </message>
    <message>
      <source>The layer is being written to a file. Try again when that is done.</source>
      <translation>La capa se está escribiendo en un archivo. Inténtelo de nuevo cuando termine.</translation>
    </message>
    <message>
      <source>Nothing was changed: you cancelled, or the layer cannot be edited.</source>
      <translation>No se cambió nada: se canceló, o la capa no se puede editar.</translation>
    </message>
    <message>
      <source>The layer could not be read: {error}</source>
      <translation>No se pudo leer la capa: {error}</translation>
    </message>
    <message>
      <source>Cancel</source>
      <translation>Cancelar</translation>
    </message>
    <message>
      <source>This layer lacks the settings of its run. To try another threshold, run again.</source>
      <translation>A esta capa le faltan los ajustes de su ejecución. Para probar otro umbral, ejecute de nuevo.</translation>
    </message>
    <message>
      <source>This layer holds only the outliers. To try another threshold, run again with all the features.</source>
      <translation>Esta capa solo contiene los valores atípicos. Para probar otro umbral, ejecute de nuevo con todos los objetos.</translation>
    </message>
    <message>
      <source>This run had a minimum distance. To try another threshold, run again.</source>
      <translation>Esta ejecución tenía una distancia mínima. Para probar otro umbral, ejecute de nuevo.</translation>
    </message>
    <message>
      <source>This layer is filtered. To try another threshold, clear the filter or run again.</source>
      <translation>Esta capa está filtrada. Para probar otro umbral, quite el filtro o ejecute de nuevo.</translation>
    </message>
    <message>
      <source>This layer has changed since its run. To try another threshold, run again.</source>
      <translation>Esta capa ha cambiado desde su ejecución. Para probar otro umbral, ejecute de nuevo.</translation>
    </message>
    <message>
      <source>That is too long for a Shapefile. Shorten it, or export the review as a GeoPackage.</source>
      <translation>Es demasiado largo para un Shapefile. Acórtelo, o exporte la revisión como GeoPackage.</translation>
    </message>
    <message>
      <source>“{field}” cannot hold “{value}”.</source>
      <translation>«{field}» no admite «{value}».</translation>
    </message>
    <message>
      <source>To move the record, type its coordinates into the box below.</source>
      <translation>Para mover el registro, escriba sus coordenadas en el cuadro de abajo.</translation>
    </message>
    <message>
      <source>Set place</source>
      <translation>Indicar lugar</translation>
    </message>
    <message>
      <source>Show more</source>
      <translation>Mostrar más</translation>
    </message>
    <message>
      <source>List the next most suspect records</source>
      <translation>Listar los siguientes registros más sospechosos</translation>
    </message>
    <message>
      <source>Add countries and regions to the map</source>
      <translation>Añadir países y regiones al mapa</translation>
    </message>
    <message>
      <source>World map</source>
      <translation>Mapa del mundo</translation>
    </message>
    <message>
      <source>Add QGIS's OpenStreetMap layer, which it loads from the internet</source>
      <translation>Añadir la capa de OpenStreetMap de QGIS, que se carga desde internet</translation>
    </message>
    <message>
      <source>Run again without this field as evidence. Your decisions are kept.</source>
      <translation>Volver a ejecutar sin este campo como indicio. Sus decisiones se conservan.</translation>
    </message>
    <message>
      <source>Apply decisions…</source>
      <translation>Aplicar decisiones…</translation>
    </message>
    <message>
      <source>{decided} of {total} decided</source>
      <translation>{decided} de {total} decididos</translation>
    </message>
    <message>
      <source>No record is misplaced.</source>
      <translation>Ningún registro está mal ubicado.</translation>
    </message>
    <message>
      <source>For comments, add a text field OUT_COMMENT</source>
      <translation>Para comentar, añada un campo de texto OUT_COMMENT</translation>
    </message>
    <message>
      <source>These records differ in their comments. Press → for one.</source>
      <translation>Estos registros tienen comentarios distintos. Pulse → para ver uno.</translation>
    </message>
    <message>
      <source>Comment</source>
      <translation>Comentario</translation>
    </message>
    <message>
      <source>Type or paste: latitude, longitude</source>
      <translation>Escriba o pegue: latitud, longitud</translation>
    </message>
    <message>
      <source>Type or paste: x, y or latitude, longitude</source>
      <translation>Escriba o pegue: x, y o latitud, longitud</translation>
    </message>
    <message>
      <source>Type or paste: x, y</source>
      <translation>Escriba o pegue: x, y</translation>
    </message>
    <message>
      <source>Click on the map where the record belongs. A right click cancels.</source>
      <translation>Haga clic en el mapa donde debe estar el registro. El clic derecho cancela.</translation>
    </message>
    <message>
      <source>All are decided. Apply the decisions to get the cleaned data.</source>
      <translation>Todos están decididos. Aplique las decisiones para obtener los datos depurados.</translation>
    </message>
    <message>
      <source>This is only worth a look, and needs no decision.</source>
      <translation>Solo merece un vistazo; no requiere decisión.</translation>
    </message>
    <message>
      <source>These records have different reasons. Press → for each.</source>
      <translation>Estos registros tienen motivos distintos. Pulse → para ver cada uno.</translation>
    </message>
    <message>
      <source>A decision is for {count} records. To decide one, press →.</source>
      <translation>La decisión vale para {count} registros. Para decidir uno solo, pulse →.</translation>
    </message>
    <message>
      <source>This layer has lost its DECISION field. Add a text field of that name.</source>
      <translation>Esta capa ha perdido su campo DECISION. Añada un campo de texto con ese nombre.</translation>
    </message>
    <message>
      <source>There are no more records.</source>
      <translation>No hay más registros.</translation>
    </message>
    <message>
      <source>Leave out a field…</source>
      <translation>Excluir un campo…</translation>
    </message>
    <message>
      <source>Leave out “{field}”…</source>
      <translation>Excluir «{field}»…</translation>
    </message>
    <message>
      <source>“{text}” is no place. {advice}.</source>
      <translation>«{text}» no es un lugar. {advice}.</translation>
    </message>
    <message>
      <source>That place lies outside the layer's CRS.</source>
      <translation>Ese lugar queda fuera del SRC de la capa.</translation>
    </message>
    <message>
      <source>Press 2 to move it there.</source>
      <translation>Pulse 2 para moverlo allí.</translation>
    </message>
    <message>
      <source>Correct a label</source>
      <translation>Corregir una etiqueta</translation>
    </message>
    <message>
      <source>If its place is right, press 1.</source>
      <translation>Si su ubicación es correcta, pulse 1.</translation>
    </message>
    <message>
      <source>(Earlier) {layer}</source>
      <translation>(Anterior) {layer}</translation>
    </message>
    <message>
      <source>{name} exists already. Choose another name.</source>
      <translation>{name} ya existe. Elija otro nombre.</translation>
    </message>
    <message>
      <source>Clear the layer's filter first, or the file would lack the other records.</source>
      <translation>Quite primero el filtro de la capa, o al archivo le faltarían los demás registros.</translation>
    </message>
    <message>
      <source>Close the file in other programs, check that you may write to it, and save again.</source>
      <translation>Cierre el archivo en otros programas, compruebe que puede escribir en él y guarde de nuevo.</translation>
    </message>
    <message>
      <source>Not saved yet.</source>
      <translation>Aún sin guardar.</translation>
    </message>
    <message>
      <source>Could not save. Your changes are still here. {errors}</source>
      <translation>No se pudo guardar. Sus cambios siguen aquí. {errors}</translation>
    </message>
    <message>
      <source>Check that you may write to that folder and that it has room, or choose another.</source>
      <translation>Compruebe que puede escribir en esa carpeta y que tiene espacio, o elija otra.</translation>
    </message>
    <message>
      <source>The new file lacks some of your latest changes. Check them, and make them again.</source>
      <translation>Al archivo nuevo le faltan algunos de sus últimos cambios. Compruébelos y hágalos de nuevo.</translation>
    </message>
    <message>
      <source>Undo</source>
      <translation>Deshacer</translation>
    </message>
    <message>
      <source>Save</source>
      <translation>Guardar</translation>
    </message>
    <message>
      <source>Save the layer's edits, and stop editing</source>
      <translation>Guardar los cambios de la capa y terminar la edición</translation>
    </message>
    <message>
      <source>Save as…</source>
      <translation>Guardar como…</translation>
    </message>
    <message>
      <source>Keep the layer in a GeoPackage</source>
      <translation>Conservar la capa en un GeoPackage</translation>
    </message>
    <message>
      <source>This layer is temporary.</source>
      <translation>Esta capa es temporal.</translation>
    </message>
    <message>
      <source>All is saved.</source>
      <translation>Todo está guardado.</translation>
    </message>
    <message>
      <source>Nothing has changed.</source>
      <translation>No ha cambiado nada.</translation>
    </message>
    <message>
      <source>Click a bar to select its features.</source>
      <translation>Haga clic en una barra para seleccionar sus objetos.</translation>
    </message>
    <message>
      <source>Lowest outlier: {value}</source>
      <translation>Menor atípico: {value}</translation>
    </message>
    <message>
      <source>Outliers</source>
      <translation>Valores atípicos</translation>
    </message>
    <message>
      <source>Selected: {count}</source>
      <translation>Seleccionados: {count}</translation>
    </message>
    <message>
      <source>Keep threshold</source>
      <translation>Conservar umbral</translation>
    </message>
    <message>
      <source>Reset</source>
      <translation>Volver</translation>
    </message>
    <message>
      <source>Back to the layer's own threshold</source>
      <translation>Volver al umbral de la capa</translation>
    </message>
    <message>
      <source>Rank</source>
      <translation>Puesto</translation>
    </message>
    <message>
      <source>Name</source>
      <translation>Nombre</translation>
    </message>
    <message>
      <source>Group</source>
      <translation>Grupo</translation>
    </message>
    <message>
      <source>Score</source>
      <translation>Puntuación</translation>
    </message>
    <message>
      <source>Description</source>
      <translation>Descripción</translation>
    </message>
    <message>
      <source>Save report…</source>
      <translation>Guardar informe…</translation>
    </message>
    <message>
      <source>A report of the outliers shown here</source>
      <translation>Un informe de los atípicos que se muestran aquí</translation>
    </message>
    <message>
      <source>Select outliers</source>
      <translation>Seleccionar los valores atípicos</translation>
    </message>
    <message>
      <source>Flag</source>
      <translation>Marcar</translation>
    </message>
    <message>
      <source>or above</source>
      <translation>o más</translation>
    </message>
    <message>
      <source>This layer has no features with a score.</source>
      <translation>Esta capa no tiene objetos con puntuación.</translation>
    </message>
    <message>
      <source>Type a threshold such as {example}.</source>
      <translation>Escriba un umbral como {example}.</translation>
    </message>
    <message>
      <source>Drag the dashed line, or type a percent or a threshold. Drag over the bars to select.</source>
      <translation>Arrastre la línea discontinua, o escriba un porcentaje o un umbral. Arrastre sobre las barras para seleccionar.</translation>
    </message>
    <message>
      <source>This is a trial. The layer changes only if you keep it.</source>
      <translation>Es una prueba. La capa solo cambia si conserva el umbral.</translation>
    </message>
    <message>
      <source>The percent is per group.</source>
      <translation>El porcentaje es por grupo.</translation>
    </message>
    <message>
      <source>This threshold is for all groups.</source>
      <translation>Este umbral vale para todos los grupos.</translation>
    </message>
    <message>
      <source>To keep this threshold, run again with it. OUT_DIST cannot be worked out here: the run had a reference layer, or the layer has changed since.</source>
      <translation>Para conservar este umbral, ejecute de nuevo con él. Aquí no se puede calcular OUT_DIST: la ejecución tenía una capa de referencia, o la capa ha cambiado desde entonces.</translation>
    </message>
    <message>
      <source>Save report</source>
      <translation>Guardar informe</translation>
    </message>
    <message>
      <source>The scores are those of “{layer}”, and the threshold is that of the panel.</source>
      <translation>Las puntuaciones son las de «{layer}», y el umbral es el del panel.</translation>
    </message>
    <message>
      <source>The report could not be saved: {error}</source>
      <translation>No se pudo guardar el informe: {error}</translation>
    </message>
    <message>
      <source>Nearest</source>
      <translation>Más cercano</translation>
    </message>
    <message>
      <source>Spatial Outliers panel</source>
      <translation>Panel de valores atípicos espaciales</translation>
    </message>
    <message>
      <source>Group without outliers</source>
      <translation>Grupo sin valores atípicos</translation>
    </message>
    <message>
      <source>Group with outliers</source>
      <translation>Grupo con valores atípicos</translation>
    </message>
    <message>
      <source>Features judged in the group</source>
      <translation>Objetos evaluados en el grupo</translation>
    </message>
    <message>
      <source>Outliers (%)</source>
      <translation>Valores atípicos (%)</translation>
    </message>
    <message>
      <source>Inliers</source>
      <translation>Valores típicos</translation>
    </message>
    <message>
      <source>Features</source>
      <translation>Objetos</translation>
    </message>
    <message>
      <source>Mean: {value}</source>
      <translation>Media: {value}</translation>
    </message>
    <message>
      <source>Threshold: {value}</source>
      <translation>Umbral: {value}</translation>
    </message>
    <message>
      <source>{label}, logarithmic scale</source>
      <translation>{label}, escala logarítmica</translation>
    </message>
    <message>
      <source>{label}; 0 is in the first bar</source>
      <translation>{label}; el 0 está en la primera barra</translation>
    </message>
    <message>
      <source>Nearest to being outliers</source>
      <translation>Los más próximos a ser atípicos</translation>
    </message>
    <message>
      <source>Proposed places</source>
      <translation>Lugares propuestos</translation>
    </message>
    <message>
      <source>To the nearest site ({unit})</source>
      <translation>Al sitio más próximo ({unit})</translation>
    </message>
    <message>
      <source>Mask</source>
      <translation>Máscara</translation>
    </message>
    <message>
      <source>Longitude (°)</source>
      <translation>Longitud (°)</translation>
    </message>
    <message>
      <source>Latitude (°)</source>
      <translation>Latitud (°)</translation>
    </message>
    <message>
      <source>The score that a new point would get</source>
      <translation>La puntuación que tendría un punto nuevo</translation>
    </message>
    <message>
      <source>{distance} at latitude {degrees}°</source>
      <translation>{distance} en la latitud {degrees}°</translation>
    </message>
    <message>
      <source>Misplaced records in “{layer}”</source>
      <translation>Registros mal ubicados en «{layer}»</translation>
    </message>
    <message>
      <source>1 of {judged} records in “{layer}” ({percent} %) seems to be in the wrong place.</source>
      <translation>1 de {judged} registros de «{layer}» ({percent} %) parece estar mal ubicado.</translation>
    </message>
    <message>
      <source>{outliers} of {judged} records in “{layer}” ({percent} %) seem to be in the wrong place.</source>
      <translation>{outliers} de {judged} registros de «{layer}» ({percent} %) parecen estar mal ubicados.</translation>
    </message>
    <message>
      <source>Sensitivity: {level}.</source>
      <translation>Sensibilidad: {level}.</translation>
    </message>
    <message>
      <source>The records span the globe, so none is flagged for its distance alone.</source>
      <translation>Los registros abarcan todo el globo, así que ninguno se marca solo por su distancia.</translation>
    </message>
    <message>
      <source>Without other evidence, a record is flagged if it lies more than {limit} from the rest.</source>
      <translation>Sin otros indicios, se marca un registro si está a más de {limit} del resto.</translation>
    </message>
    <message>
      <source>The records lie in two parts, {gap} apart, and the smaller holds about {percent} % of them. Nothing tells whether one is wrong, so both were left alone.</source>
      <translation>Los registros forman dos partes, separadas por {gap}, y la menor tiene cerca del {percent} %. Nada indica que una esté mal, así que no se marcó ninguna.</translation>
    </message>
    <message>
      <source>No field that names places was used, so only the coordinates were evidence.</source>
      <translation>No se usó ningún campo que nombre lugares, así que solo contaron las coordenadas.</translation>
    </message>
    <message>
      <source>the start of “{field}”</source>
      <translation>el comienzo de «{field}»</translation>
    </message>
    <message>
      <source>Fields that name places: {fields}.</source>
      <translation>Campos que nombran lugares: {fields}.</translation>
    </message>
    <message>
      <source>“{field}” was checked against {map}.</source>
      <translation>«{field}» se comprobó con {map}.</translation>
    </message>
    <message>
      <source>Far from the rest, but left alone because they lie in the place that they name: {count}.</source>
      <translation>Lejos del resto, pero sin marcar porque están en el lugar que nombran: {count}.</translation>
    </message>
    <message>
      <source>{cause}. Findings: {findings}. Records: {records}. With a fix: {fixes}.</source>
      <translation>{cause}. Hallazgos: {findings}. Registros: {records}. Con corrección: {fixes}.</translation>
    </message>
    <message>
      <source>Local outlier factor</source>
      <translation>Factor de valor atípico local</translation>
    </message>
    <message>
      <source>Neighbour distance ({unit})</source>
      <translation>Distancia a vecinos ({unit})</translation>
    </message>
    <message>
      <source>Outlier: {threshold} or more</source>
      <translation>Valor atípico: {threshold} o más</translation>
    </message>
    <message>
      <source>Outlier: above {threshold}</source>
      <translation>Valor atípico: más de {threshold}</translation>
    </message>
    <message>
      <source>Local outliers in “{layer}”</source>
      <translation>Valores atípicos locales en «{layer}»</translation>
    </message>
    <message>
      <source>Global outliers in “{layer}”</source>
      <translation>Valores atípicos globales en «{layer}»</translation>
    </message>
    <message>
      <source>1 of {judged} points in “{layer}” ({percent} %) is a local outlier: isolated for its surroundings.</source>
      <translation>1 de {judged} puntos de «{layer}» ({percent} %) es un valor atípico local: está aislado respecto a su entorno.</translation>
    </message>
    <message>
      <source>{outliers} of {judged} points in “{layer}” ({percent} %) are local outliers: isolated for their surroundings.</source>
      <translation>{outliers} de {judged} puntos de «{layer}» ({percent} %) son valores atípicos locales: están aislados respecto a su entorno.</translation>
    </message>
    <message>
      <source>Far from the reference layer: {outliers} of the {judged} features in “{layer}” ({percent} %).</source>
      <translation>Lejos de la capa de referencia: {outliers} de los {judged} objetos de «{layer}» ({percent} %).</translation>
    </message>
    <message>
      <source>Far from their neighbours: {outliers} of the {judged} shapes in “{layer}” ({percent} %).</source>
      <translation>Lejos de sus vecinas: {outliers} de las {judged} formas de «{layer}» ({percent} %).</translation>
    </message>
    <message>
      <source>1 of {judged} points in “{layer}” ({percent} %) is a global outlier: far from its neighbours.</source>
      <translation>1 de {judged} puntos de «{layer}» ({percent} %) es un valor atípico global: está lejos de sus vecinos.</translation>
    </message>
    <message>
      <source>{outliers} of {judged} points in “{layer}” ({percent} %) are global outliers: far from their neighbours.</source>
      <translation>{outliers} de {judged} puntos de «{layer}» ({percent} %) son valores atípicos globales: están lejos de sus vecinos.</translation>
    </message>
    <message>
      <source>Distance divided by its group's threshold</source>
      <translation>Distancia dividida por el umbral de su grupo</translation>
    </message>
    <message>
      <source>Nearest to being outliers, by “{heading}”: {names}.</source>
      <translation>Los más próximos a ser atípicos, por «{heading}»: {names}.</translation>
    </message>
    <message>
      <source>Groups whose scores have no natural cut: {count}.</source>
      <translation>Grupos cuyas puntuaciones no tienen un corte natural: {count}.</translation>
    </message>
    <message>
      <source>The scores of the reference layer have no natural cut.</source>
      <translation>Las puntuaciones de la capa de referencia no tienen un corte natural.</translation>
    </message>
    <message>
      <source>The scores have no natural cut.</source>
      <translation>Las puntuaciones no tienen un corte natural.</translation>
    </message>
    <message>
      <source>Only the features that stand out most are flagged, and at most {percent} %.</source>
      <translation>Solo se marcan los objetos que más destacan, y como máximo el {percent} %.</translation>
    </message>
    <message>
      <source>Only the features above LOF {blatant}, or the top {percent} %, are flagged.</source>
      <translation>Solo se marcan los objetos que superan un LOF de {blatant}, o el {percent} % superior.</translation>
    </message>
    <message>
      <source>Neighbours come from the reference layer “{layer}”, and the threshold from the input.</source>
      <translation>Los vecinos proceden de la capa de referencia «{layer}», y el umbral, de la entrada.</translation>
    </message>
    <message>
      <source>Neighbours and threshold come from the reference layer “{layer}”.</source>
      <translation>Los vecinos y el umbral proceden de la capa de referencia «{layer}».</translation>
    </message>
    <message>
      <source>Lines and polygons are measured from edge to edge. Those that touch or overlap are at 0.</source>
      <translation>Las líneas y los polígonos se miden de borde a borde. Los que se tocan o se solapan están a 0.</translation>
    </message>
    <message>
      <source>Features that share a location: {count}. Rule: {rule}.</source>
      <translation>Objetos que comparten ubicación: {count}. Regla: {rule}.</translation>
    </message>
    <message>
      <source>The distinct locations are too few, so every feature was counted.</source>
      <translation>Hay muy pocas ubicaciones distintas, así que se contaron todos los objetos.</translation>
    </message>
    <message>
      <source>Groups with so few distinct locations that every feature was counted: {count}.</source>
      <translation>Grupos con tan pocas ubicaciones distintas que se contaron todos los objetos: {count}.</translation>
    </message>
    <message>
      <source>Not flagged because an inlier is nearer than {distance}: {count}.</source>
      <translation>Sin marcar porque hay un valor típico a menos de {distance}: {count}.</translation>
    </message>
    <message>
      <source>Published search</source>
      <translation>Búsqueda publicada</translation>
    </message>
    <message>
      <source>Recommended search</source>
      <translation>Búsqueda recomendada</translation>
    </message>
    <message>
      <source>{search}: tried k = {ks}.</source>
      <translation>{search}: se probó k = {ks}.</translation>
    </message>
    <message>
      <source>To repeat this result without searching, use {settings}</source>
      <translation>Para repetir este resultado sin búsqueda, use {settings}</translation>
    </message>
    <message>
      <source>sensitivity: {level}; most features are at 0, so it comes from the gaps and the shapes' size</source>
      <translation>sensibilidad: {level}; la mayoría de los objetos están a 0, así que procede de los huecos y del tamaño de las formas</translation>
    </message>
    <message>
      <source>fixed</source>
      <translation>fijo</translation>
    </message>
    <message>
      <source>the highest {percent} %</source>
      <translation>el {percent} % más alto</translation>
    </message>
    <message>
      <source>searched in the reference layer</source>
      <translation>buscado en la capa de referencia</translation>
    </message>
    <message>
      <source>the highest that a search sets for new points</source>
      <translation>el más alto que una búsqueda fija para puntos nuevos</translation>
    </message>
    <message>
      <source>searched; over half of the features stand out</source>
      <translation>buscado; destaca más de la mitad de los objetos</translation>
    </message>
    <message>
      <source>above every fitted point</source>
      <translation>por encima de todos los puntos ajustados</translation>
    </message>
    <message>
      <source>sensitivity: {level}</source>
      <translation>sensibilidad: {level}</translation>
    </message>
    <message>
      <source>Number of neighbours (k): {k}. Threshold: {threshold} ({origin}).</source>
      <translation>Cantidad de vecinos (k): {k}. Umbral: {threshold} ({origin}).</translation>
    </message>
    <message>
      <source>Distinct locations flagged: {flagged} of {total} ({percent} %).</source>
      <translation>Ubicaciones distintas marcadas: {flagged} de {total} ({percent} %).</translation>
    </message>
    <message>
      <source>“{group}”: {outliers} of {judged} flagged; k = {k}; threshold {threshold}.</source>
      <translation>«{group}»: {outliers} de {judged} marcados; k = {k}; umbral {threshold}.</translation>
    </message>
    <message>
      <source>These are the groups with the most outliers. The summary table lists all of them.</source>
      <translation>Estos son los grupos con más valores atípicos. La tabla de resumen los incluye todos.</translation>
    </message>
    <message>
      <source>Left out of the reference layer “{layer}”: {reasons}.</source>
      <translation>Excluidos de la capa de referencia «{layer}»: {reasons}.</translation>
    </message>
    <message>
      <source>Up to {count} features stand on one spot. A stack of more than k features is never an outlier, however remote. To judge such spots too, choose “Count each location once”.</source>
      <translation>Hasta {count} objetos están en un mismo lugar. Una pila de más de k objetos nunca es un valor atípico, por remota que sea. Para evaluar también esos lugares, elija «Contar cada ubicación una vez».</translation>
    </message>
    <message>
      <source>Groups in which {asked} % comes to no feature: {count}. To judge them, clear the percent.</source>
      <translation>Grupos en los que el {asked} % no llega a un objeto: {count}. Para evaluarlos, borre el porcentaje.</translation>
    </message>
    <message>
      <source>With fewer than four locations, no sensitivity can flag one. Set a fixed threshold.</source>
      <translation>Con menos de cuatro ubicaciones, ninguna sensibilidad puede marcar una. Indique un umbral fijo.</translation>
    </message>
    <message>
      <source>Settings</source>
      <translation>Configuración</translation>
    </message>
    <message>
      <source>To repeat the run, give this command in the folder of the data; on Windows, in the OSGeo4W Shell. It reads whole files. For a name in &lt;&gt;, put that layer's path.</source>
      <translation>Para repetir la ejecución, dé esta orden en la carpeta de los datos; en Windows, en OSGeo4W Shell. Lee los archivos enteros. En lugar de un nombre entre &lt;&gt;, ponga la ruta de esa capa.</translation>
    </message>
    <message>
      <source>Made on {date} with Spatial Outliers {version} in {program}.</source>
      <translation>Creado el {date} con Spatial Outliers {version} en {program}.</translation>
    </message>
    <message>
      <source>Outliers on the edge of the data, where neighbours may be missing: {count} of {outliers}.</source>
      <translation>Valores atípicos en el borde de los datos, donde pueden faltar vecinos: {count} de {outliers}.</translation>
    </message>
    <message>
      <source>Map of the features, with the outliers in orange and the inliers in grey.</source>
      <translation>Mapa de los objetos, con los valores atípicos en naranja y los típicos en gris.</translation>
    </message>
    <message>
      <source>The numbers are those of the first rows in the table below.</source>
      <translation>Los números son los de las primeras filas de la tabla de más abajo.</translation>
    </message>
    <message>
      <source>Counts</source>
      <translation>Recuentos</translation>
    </message>
    <message>
      <source>The chart links to the table of top outliers.</source>
      <translation>El gráfico enlaza con la tabla de principales valores atípicos.</translation>
    </message>
    <message>
      <source>Top outliers</source>
      <translation>Principales valores atípicos</translation>
    </message>
    <message>
      <source>Showing {shown} of {total}, ordered by “{score}”.</source>
      <translation>Se muestran {shown} de {total}, ordenados por «{score}».</translation>
    </message>
    <message>
      <source>There are no outliers. These features came nearest to the threshold.</source>
      <translation>No hay valores atípicos. Estos objetos son los que más se acercaron al umbral.</translation>
    </message>
    <message>
      <source>On the edge</source>
      <translation>En el borde</translation>
    </message>
    <message>
      <source>yes</source>
      <translation>sí</translation>
    </message>
    <message>
      <source>Groups</source>
      <translation>Grupos</translation>
    </message>
    <message>
      <source>Each dot is a group: its size against its share of outliers.</source>
      <translation>Cada punto es un grupo: su tamaño frente a su proporción de valores atípicos.</translation>
    </message>
    <message>
      <source>These {shown} groups have the most outliers. The summary table lists all {total}.</source>
      <translation>Estos {shown} grupos son los que tienen más valores atípicos. La tabla de resumen incluye los {total}.</translation>
    </message>
    <message>
      <source>Threshold</source>
      <translation>Umbral</translation>
    </message>
    <message>
      <source>The scores run from {low} to {high}, with a mean of {mean}. The threshold is {threshold}.</source>
      <translation>Las puntuaciones van de {low} a {high}, con una media de {mean}. El umbral es {threshold}.</translation>
    </message>
    <message>
      <source>Each group has its own threshold; this is their median.</source>
      <translation>Cada grupo tiene su propio umbral; esta es su mediana.</translation>
    </message>
    <message>
      <source>Scores</source>
      <translation>Puntuaciones</translation>
    </message>
    <message>
      <source>Histogram of the scores.</source>
      <translation>Histograma de las puntuaciones.</translation>
    </message>
    <message>
      <source>What each sensitivity would flag</source>
      <translation>Qué marcaría cada sensibilidad</translation>
    </message>
    <message>
      <source>The local outlier factor (LOF) compares the space around a point with the space around its neighbours. About 1 is ordinary; at 3, its neighbours lie about three times as close together as it lies to them. Factors from different layers, groups or numbers of neighbours are not comparable.</source>
      <translation>El factor de valor atípico local (LOF) compara el espacio que rodea a un punto con el que rodea a sus vecinos. Cerca de 1 es normal; con 3, sus vecinos están unas tres veces más cerca entre sí que él de ellos. Los factores de distintas capas, grupos o cantidades de vecinos no son comparables.</translation>
    </message>
    <message>
      <source>The score is the distance from a feature to its k-th nearest neighbour, where k is the number of neighbours. One threshold serves dense and sparse areas alike, so sparse areas hold most outliers. A huddle of more than k remote features is not flagged.</source>
      <translation>La puntuación es la distancia de un objeto a su k-ésimo vecino más próximo, donde k es la cantidad de vecinos. Un mismo umbral sirve para zonas densas y dispersas, así que la mayoría de los valores atípicos están en las dispersas. Un grupito de más de k objetos remotos no se marca.</translation>
    </message>
    <message>
      <source>An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.</source>
      <translation>Un valor atípico es inusual, no necesariamente erróneo. Examine cada uno antes de corregirlo o eliminarlo.</translation>
    </message>
    <message>
      <source>Reading the scores</source>
      <translation>Cómo leer las puntuaciones</translation>
    </message>
    <message>
      <source>Findings</source>
      <translation>Hallazgos</translation>
    </message>
    <message>
      <source>Records</source>
      <translation>Registros</translation>
    </message>
    <message>
      <source>With a fix</source>
      <translation>Con corrección</translation>
    </message>
    <message>
      <source>Findings by cause</source>
      <translation>Hallazgos por causa</translation>
    </message>
    <message>
      <source>Cause</source>
      <translation>Causa</translation>
    </message>
    <message>
      <source>A stack or a cluster of records counts as one finding.</source>
      <translation>Una pila o un conglomerado de registros cuenta como un solo hallazgo.</translation>
    </message>
    <message>
      <source>Of these records, those that are only noted and do not count as outliers: {count}.</source>
      <translation>De estos registros, los que solo se señalan y no cuentan como valores atípicos: {count}.</translation>
    </message>
    <message>
      <source>Where most records lie. Numbers refer to the list of findings.</source>
      <translation>Donde están la mayoría de los registros. Los números remiten a la lista de hallazgos.</translation>
    </message>
    <message>
      <source>The same from farther away, with every outlier that is on the globe.</source>
      <translation>Lo mismo desde más lejos, con todos los valores atípicos que están en el globo.</translation>
    </message>
    <message>
      <source>A remote record can be real, and an error that lands among the other records is not seen. Look at each finding, choose its DECISION in the layer, and then run “Apply review decisions”.</source>
      <translation>Un registro remoto puede ser real, y un error que cae entre los demás registros no se ve. Mire cada hallazgo, elija su DECISION en la capa y ejecute después «Aplicar las decisiones de la revisión».</translation>
    </message>
    <message>
      <source>What to do next</source>
      <translation>Qué hacer ahora</translation>
    </message>
    <message>
      <source>{axis} (fix)</source>
      <translation>{axis} (corrección)</translation>
    </message>
    <message>
      <source>And {count} more, with FINDING = {finding}.</source>
      <translation>Y {count} más, con FINDING = {finding}.</translation>
    </message>
    <message>
      <source>Showing {shown} of {total}, the worst first. Each has the same number in the field FINDING.</source>
      <translation>Se muestran {shown} de {total}, primero los más graves. Cada uno lleva el mismo número en el campo FINDING.</translation>
    </message>
    <message>
      <source>Before</source>
      <translation>Antes</translation>
    </message>
    <message>
      <source>The distance to the nearest existing site.</source>
      <translation>La distancia al sitio existente más próximo.</translation>
    </message>
    <message>
      <source>The same with the new sites, on the same colour scale. Numbers give the building order.</source>
      <translation>Lo mismo con los sitios nuevos, en la misma escala de colores. Los números indican el orden de construcción.</translation>
    </message>
    <message>
      <source>The distance to the nearest new site. Numbers give the building order.</source>
      <translation>La distancia al sitio nuevo más cercano. Los números dan el orden de construcción.</translation>
    </message>
    <message>
      <source>After</source>
      <translation>Después</translation>
    </message>
    <message>
      <source>What each site gains</source>
      <translation>Lo que aporta cada sitio</translation>
    </message>
    <message>
      <source>Average distance</source>
      <translation>Distancia media</translation>
    </message>
    <message>
      <source>Where this line flattens, further sites gain little.</source>
      <translation>Donde esta línea se aplana, añadir más sitios aporta poco.</translation>
    </message>
    <message>
      <source>Worst distance</source>
      <translation>Peor distancia</translation>
    </message>
    <message>
      <source>The distance of the worst-served place after each site.</source>
      <translation>La distancia del lugar peor atendido después de cada sitio.</translation>
    </message>
    <message>
      <source>Gap</source>
      <translation>Hueco</translation>
    </message>
    <message>
      <source>Gain (%)</source>
      <translation>Mejora (%)</translation>
    </message>
    <message>
      <source>Nearest town (GeoNames)</source>
      <translation>Localidad más cercana (GeoNames)</translation>
    </message>
    <message>
      <source>Coordinates: {crs}.</source>
      <translation>Coordenadas: {crs}.</translation>
    </message>
    <message>
      <source>Longitude</source>
      <translation>Longitud</translation>
    </message>
    <message>
      <source>Latitude</source>
      <translation>Latitud</translation>
    </message>
    <message>
      <source>{count} more</source>
      <translation>{count} más</translation>
    </message>
    <message>
      <source>en</source>
      <translation>es</translation>
    </message>
    <message>
      <source>New sites for “{layer}”</source>
      <translation>Sitios nuevos para «{layer}»</translation>
    </message>
    <message>
      <source>New sites: {count}. The average distance to the nearest site goes from {mean} to {mean_after}, and the worst from {worst} to {worst_after}.</source>
      <translation>Sitios nuevos: {count}. La distancia media al sitio más próximo pasa de {mean} a {mean_after}, y la peor de {worst} a {worst_after}.</translation>
    </message>
    <message>
      <source>New sites: {count}. The average distance is {mean_after}, and the worst {worst_after}.</source>
      <translation>Sitios nuevos: {count}. La distancia media es de {mean_after}, y la peor, de {worst_after}.</translation>
    </message>
    <message>
      <source>No new site would help. The average distance stays {mean}, and the worst {worst}.</source>
      <translation>Ningún sitio nuevo ayudaría. La distancia media sigue siendo {mean}, y la peor {worst}.</translation>
    </message>
    <message>
      <source>Goal: {goal}.</source>
      <translation>Objetivo: {goal}.</translation>
    </message>
    <message>
      <source>There is no existing site, so the first is where the average distance is shortest.</source>
      <translation>No hay ningún sitio existente, así que el primero va donde la distancia media es menor.</translation>
    </message>
    <message>
      <source>Area: the land of {countries}, within the convex hull of all the points given.</source>
      <translation>Área: el territorio de {countries}, dentro de la envolvente convexa de todos los puntos indicados.</translation>
    </message>
    <message>
      <source>Area: the convex hull of all the points given, with any water or foreign land in it.</source>
      <translation>Área: la envolvente convexa de todos los puntos indicados, con el agua o el territorio extranjero que contenga.</translation>
    </message>
    <message>
      <source>Area: “{layer}”.</source>
      <translation>Área: «{layer}».</translation>
    </message>
    <message>
      <source>Served: the points of “{layer}”.</source>
      <translation>Se atienden los puntos de «{layer}».</translation>
    </message>
    <message>
      <source>Served: all of the area, evenly.</source>
      <translation>Se atiende toda el área por igual.</translation>
    </message>
    <message>
      <source>Chosen among “{layer}”.</source>
      <translation>Elegidos entre «{layer}».</translation>
    </message>
    <message>
      <source>Only {count} of the {asked} sites help. No other allowed place would shorten any distance.</source>
      <translation>Solo ayudan {count} de los {asked} sitios. Ningún otro lugar permitido acortaría distancia alguna.</translation>
    </message>
    <message>
      <source>A new site lies too far outside the zone of {crs}, so all are in longitude and latitude.</source>
      <translation>Un sitio nuevo queda demasiado lejos de la zona de {crs}, así que todos se dan en longitud y latitud.</translation>
    </message>
    <message>
      <source>Left out of “{layer}”: {reasons}.</source>
      <translation>Excluidos de «{layer}»: {reasons}.</translation>
    </message>
    <message>
      <source>Points left out because their weight is missing or not a number: {count}.</source>
      <translation>Puntos excluidos porque su peso falta o no es un número: {count}.</translation>
    </message>
    <message>
      <source>Candidate places left out for lying outside the area: {count}.</source>
      <translation>Lugares candidatos excluidos por estar fuera del área: {count}.</translation>
    </message>
    <message>
      <source>Site {rank}: {gap} from the nearest other; then the average is {mean}, and the worst {worst}.</source>
      <translation>Sitio {rank}: a {gap} del más próximo; con él, la media es {mean}, y la peor {worst}.</translation>
    </message>
    <message>
      <source>Site {rank}: the average is {mean}, and the worst {worst}.</source>
      <translation>Sitio {rank}: la media es de {mean}, y la peor, de {worst}.</translation>
    </message>
    <message>
      <source>None of the points in “{layer}” could be judged.</source>
      <translation>No se pudo evaluar ningún punto de «{layer}».</translation>
    </message>
    <message>
      <source>No outliers were found among the {judged} shapes judged in “{layer}”.</source>
      <translation>No se encontraron valores atípicos entre las {judged} formas evaluadas de «{layer}».</translation>
    </message>
    <message>
      <source>No outliers were found among the {judged} points judged in “{layer}”.</source>
      <translation>No se encontraron valores atípicos entre los {judged} puntos evaluados de «{layer}».</translation>
    </message>
    <message>
      <source>Outliers: {outliers}. Inliers: {inliers}. Not judged: {skipped}.</source>
      <translation>Valores atípicos: {outliers}. Valores típicos: {inliers}. Sin evaluar: {skipped}.</translation>
    </message>
    <message>
      <source>Groups by “{field}”: {groups}. With outliers: {flagged}. Not judged: {skipped}.</source>
      <translation>Grupos por «{field}»: {groups}. Con valores atípicos: {flagged}. Sin evaluar: {skipped}.</translation>
    </message>
    <message>
      <source>Not judged in “{layer}”: {reasons}.</source>
      <translation>Sin evaluar en «{layer}»: {reasons}.</translation>
    </message>
    <message>
      <source>The layer has no CRS, so distances are planar and in layer units. If it is in degrees, set its CRS.</source>
      <translation>La capa no tiene SRC, así que las distancias son planas y en unidades de la capa. Si está en grados, asígnele su SRC.</translation>
    </message>
    <message>
      <source>Planar distances in degrees are not ground distances. Choose automatic distances to get metres.</source>
      <translation>Las distancias planas en grados no son distancias sobre el terreno. Elija distancias automáticas para obtener metros.</translation>
    </message>
    <message>
      <source>All coordinates are small enough to be degrees, but the CRS is not in degrees. If they are, use “Assign projection”, or for a table set CRS, and run again.</source>
      <translation>Todas las coordenadas son tan pequeñas que podrían ser grados, pero el SRC no está en grados. Si lo son, use «Asignar proyección» o, si es una tabla, indique CRS, y ejecute de nuevo.</translation>
    </message>
    <message>
      <source>(empty)</source>
      <translation>(vacío)</translation>
    </message>
    <message>
      <source>Distances: {how}.</source>
      <translation>Distancias: {how}.</translation>
    </message>
    <message>
      <source>planar, in layer units</source>
      <translation>planas, en unidades de la capa</translation>
    </message>
    <message>
      <source>on the ellipsoid of {crs}, in metres</source>
      <translation>sobre el elipsoide de {crs}, en metros</translation>
    </message>
    <message>
      <source>planar in {crs}, in degrees</source>
      <translation>planas en {crs}, en grados</translation>
    </message>
    <message>
      <source>planar in {crs}, in metres</source>
      <translation>planas en {crs}, en metros</translation>
    </message>
    <message>
      <source>Low</source>
      <translation>Baja</translation>
    </message>
    <message>
      <source>Medium</source>
      <translation>Media</translation>
    </message>
    <message>
      <source>High</source>
      <translation>Alta</translation>
    </message>
    <message>
      <source>Count every feature</source>
      <translation>Contar todos los objetos</translation>
    </message>
    <message>
      <source>Count each location once</source>
      <translation>Contar cada ubicación una vez</translation>
    </message>
    <message>
      <source>Recommended</source>
      <translation>Recomendada</translation>
    </message>
    <message>
      <source>As published</source>
      <translation>Tal como se publicó</translation>
    </message>
    <message>
      <source>Automatic</source>
      <translation>Automáticas</translation>
    </message>
    <message>
      <source>Planar</source>
      <translation>Planas</translation>
    </message>
    <message>
      <source>On the ellipsoid</source>
      <translation>Sobre el elipsoide</translation>
    </message>
    <message>
      <source>Shorten the average distance</source>
      <translation>Acortar la distancia media</translation>
    </message>
    <message>
      <source>Close the largest gap</source>
      <translation>Cerrar el mayor hueco</translation>
    </message>
  </context>
</TS>
