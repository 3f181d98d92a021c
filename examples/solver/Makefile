solver: main.o matrix.o terrain.o
	gcc -o $@ $^

%.o: %.c matrix.h terrain.h
	gcc -O2 -Wall -c $<
