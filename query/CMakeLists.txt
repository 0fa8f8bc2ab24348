add_library(kerneltrail_query STATIC)
kerneltrail_sources(sources .)
kerneltrail_compile(kerneltrail_query PRECOMPILED common_headers SOURCES ${sources})
target_link_libraries(kerneltrail_query PUBLIC kerneltrail_model PRIVATE simdjson::simdjson)
