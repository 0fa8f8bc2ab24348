add_library(qt_libraries INTERFACE)
target_compile_definitions(qt_libraries INTERFACE $<$<NOT:$<BOOL:${WIN32}>>:QCUSTOMPLOT_USE_LIBRARY> QT_NO_KEYWORDS)
target_link_libraries(qt_libraries INTERFACE ${QCUSTOMPLOT_LIBRARY} Qt6::Svg Qt6::PrintSupport Qt6::Widgets)
# All of <QtWidgets> takes longer to precompile than it saves.
set(qtHeaders <QApplication> <QBoxLayout> <QComboBox> <QDir> <QHeaderView> <QKeyEvent> <QLabel> <QLineEdit> <QMenu>
    <QPainter> <QPushButton> <QSettings> <QStackedWidget> <QTimer> <QTreeWidget>)
kerneltrail_add_precompiled_header(qt_headers LIBRARIES qt_libraries HEADERS ${qtHeaders})
kerneltrail_add_precompiled_header(unoptimised_qt_headers OPTIONS -O0 LIBRARIES qt_libraries HEADERS ${qtHeaders})

# The views whose own code walks over events, rows or pixels.
add_library(kerneltrail_gui STATIC)
kerneltrail_sources(sources charts common cpu tables timeline)
kerneltrail_compile(kerneltrail_gui PRECOMPILED qt_headers BATCH 13 SOURCES ${sources})
set_target_properties(kerneltrail_gui PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_link_libraries(kerneltrail_gui PUBLIC kerneltrail_model qt_libraries)

set(resourceFolder ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resources CONFIGURE_DEPENDS ${resourceFolder}/icons/*.svg ${resourceFolder}/*.qss ${resourceFolder}/*.ktrace)
qt_add_resources(kerneltrail_gui resources PREFIX / BASE ${resourceFolder} FILES ${resources})

# Windows, menus, dialogs, and the pages that only lay out what the model has worked out. They use the views above,
# which do not use them. Nothing in them is worth optimising.
add_library(kerneltrail_workbench STATIC)
kerneltrail_sources(sources analysis code compare debug kernel live memory query session shell system)
kerneltrail_compile(kerneltrail_workbench PRECOMPILED unoptimised_qt_headers BATCH 16 SOURCES ${sources})
set_target_properties(kerneltrail_workbench PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_link_libraries(kerneltrail_workbench PUBLIC kerneltrail_gui kerneltrail_query)

add_executable(kerneltrail-gui main.cpp)
target_link_libraries(kerneltrail-gui PRIVATE kerneltrail_workbench)
target_link_options(kerneltrail-gui PRIVATE $<$<PLATFORM_ID:Windows>:-mwindows>)
kerneltrail_link_optimised_first(kerneltrail-gui kerneltrail_gui kerneltrail_query)
