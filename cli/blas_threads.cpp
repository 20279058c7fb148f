// As it is loaded, OpenBLAS starts a thread for each core, and they spin for longer than a small
// job takes. coverset never uses them. This replaces OpenBLAS's own reader of OPENBLAS_NUM_THREADS,
// since `main` would set that too late.
extern "C" int openblas_num_threads_env() { return 1; }
