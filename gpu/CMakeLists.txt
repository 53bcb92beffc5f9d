target_sources(sincline PRIVATE cuda/absent.cpp)
