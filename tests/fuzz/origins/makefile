A = $(shell a)
A += b
all:
	a \
	b
# c
ifdef A
	a
endif
