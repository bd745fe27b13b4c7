# An ordinary Makefile: `huddle trial` needs nothing from it but a way to build from clean.
CXXFLAGS = -std=c++17 -O2 -Wall -Wextra

dispatch: main.o handlers.o
	$(CXX) $(LDFLAGS) $^ -o $@

main.o handlers.o: handlers.h

.PHONY: clean
clean:
	rm -f dispatch *.o
