add_executable(ssh stand_in_ssh.cpp)
target_link_libraries(ssh PRIVATE ws2_32 Threads::Threads)
