if(NOT LINUX)
    # Other systems record through ssh. They have the near end of that, and what it shares with the recorder.
    kerneltrail_sources(sources remote elsewhere)
    set(shared check/check_report counters/metric_list counters/without_cupti recorder/control recorder/diagnosis_text
        recorder/messages recorder/output_file recorder/status_stream)
    list(TRANSFORM shared APPEND .cpp)
    add_library(kerneltrail_recorder STATIC)
    kerneltrail_compile(kerneltrail_recorder PRECOMPILED common_headers BATCH 14 SOURCES ${sources} ${shared})
    target_link_libraries(kerneltrail_recorder PUBLIC kerneltrail_model PRIVATE PkgConfig::re2)
    return()
endif()

kerneltrail_sources(sources wire)
add_library(kerneltrail_wire STATIC)
kerneltrail_compile(kerneltrail_wire SOURCES ${sources})
set_target_properties(kerneltrail_wire PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

kerneltrail_sources(sources agent check counters cpu debug recorder remote)
if(KERNELTRAIL_HAVE_CUPTI)
    list(FILTER sources EXCLUDE REGEX /counters/without_cupti)
else()
    list(FILTER sources EXCLUDE REGEX "/counters/(cupti/)?(chip|driver|gpu_activity|refusals|counter_api|metric_host|.*_profiler|p._sampler)\\.cpp$")
endif()
add_library(kerneltrail_recorder STATIC)
kerneltrail_compile(kerneltrail_recorder PRECOMPILED common_headers BATCH 14 SOURCES ${sources})
target_link_libraries(kerneltrail_recorder
    PUBLIC kerneltrail_model kerneltrail_wire
    PRIVATE PkgConfig::libdw PkgConfig::re2 ${CMAKE_DL_LIBS})

if(KERNELTRAIL_HAVE_CUPTI)
    target_link_libraries(kerneltrail_recorder PRIVATE cuda_headers)
    kerneltrail_sources(sources inject counters/cupti)
    # api_role.cpp is the one file of the model in here, so that both sides agree on what each call does.
    add_library(kerneltrail-collector MODULE)
    kerneltrail_compile(kerneltrail-collector SOURCES ${sources} ${PROJECT_SOURCE_DIR}/model/schema/api_role.cpp)
    set_target_properties(kerneltrail-collector PROPERTIES CXX_VISIBILITY_PRESET hidden)
    target_link_libraries(kerneltrail-collector PRIVATE kerneltrail_wire cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
    # Its C++ runtime is its own, since the target may have any or none. It stays loaded, since its thread runs on.
    # All is bound at load, since its hooks may run in a signal handler.
    target_link_options(kerneltrail-collector PRIVATE -static-libstdc++ -static-libgcc
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map,-z,nodelete,-z,now,--no-undefined,--gc-sections)
endif()
