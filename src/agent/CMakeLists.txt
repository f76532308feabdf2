add_subdirectory(browser)
