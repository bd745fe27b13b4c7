# make && huddle record --mode zones -o game.hud -- ./game && huddle report game.hud
# These two find libhuddle in its source tree. Empty them to use an installed one.
HUDDLE_INCLUDE = -I../../include
HUDDLE_LIB = -L../../build

CXXFLAGS = -std=c++17 -O2 -Wall -Wextra
override CPPFLAGS += $(HUDDLE_INCLUDE)
objects = main.o jobs.o loader.o audio.o

game: $(objects)
	$(CXX) $(LDFLAGS) $^ $(HUDDLE_LIB) -l:libhuddle.a -pthread -o $@

$(objects): game.h

.PHONY: clean
clean:
	rm -f game *.o
