# Builds convert and its inputs in the current directory: make -f path/to/this/Makefile
# Needs the Debian packages that scripts/packages.sh lists for MuPDF.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
OUT ?= convert
VPATH := $(HERE)
WRITTEN := $(addprefix pages/,$(notdir $(wildcard $(HERE)documents/*)))
MADE := $(addprefix pages/,letter.pdf prices.pdf badge.pdf chart.pdf chart.cbz)

all: $(OUT) $(WRITTEN) $(MADE)

$(OUT): convert.o
	@clang-19 -fuse-ld=lld $< -o $@ -Wl,--gc-sections -lmupdf -lmupdf-third -lmujs -lgumbo \
	    -lopenjp2 -ljbig2dec -lharfbuzz -lfreetype -ljpeg -lz -lm $(LDFLAGS)

convert.o: convert.c
	clang-19 -O2 -ffunction-sections -c $< -o $@

$(WRITTEN): pages/%: $(HERE)documents/%
	install -D -m 644 $< $@

%.pdf: %.html | $(OUT)
	./$(OUT) $< $@ compress

%.pdf: %.svg | $(OUT)
	./$(OUT) $< $@

%.cbz: %.svg | $(OUT)
	./$(OUT) $< $@
