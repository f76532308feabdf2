glovebox_part(replay USES engine
  SOURCES page_marks.cpp player.cpp recorder.cpp script.cpp target_marks.cpp wording.cpp)
