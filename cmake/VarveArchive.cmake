# `cpack` packs the installed tree as one archive, such as varve-1.2.3-linux-x86_64-static.tar.gz.

set(CPACK_GENERATOR TGZ)
if(WIN32)
    set(CPACK_GENERATOR ZIP)
endif()

set(linkage static)
if(BUILD_SHARED_LIBS)
    set(linkage shared)
endif()
string(TOLOWER "varve-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}-${linkage}"
       CPACK_PACKAGE_FILE_NAME)
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")

include(CPack)
