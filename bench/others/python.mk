# Builds python in the current directory: make -f path/to/python.mk
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
ask = $(shell /usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_config_var("$1"))')
CFLAGS := -O2
LDFLAGS := -no-pie -rdynamic
LDLIBS := $(call ask,LIBPL)/$(call ask,LIBRARY) -lexpat -lz -lm

python: python.o
