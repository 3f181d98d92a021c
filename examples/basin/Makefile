FC = gfortran
FFLAGS = -O2 -Wall

basin: water.o main.o
	$(FC) $^ -o $@

main.o: water.o

%.o: %.f90
	$(FC) $(FFLAGS) -c $<
