// Kernels of known needs, on which test_driver.py tries the stand-in driver's checks. They are never run.
struct Arguments {
    float *result;
    int indices[10];
};

extern "C" __global__ void __launch_bounds__(128) bounded(Arguments arguments)
{
    __shared__ float tile[1024];
    tile[threadIdx.x] = static_cast<float>(arguments.indices[0]);
    __syncthreads();
    *arguments.result = tile[arguments.indices[1]];
}

extern "C" __global__ void unbounded(Arguments arguments)
{
    extern __shared__ float rows[];
    *arguments.result = rows[arguments.indices[0]];
}
