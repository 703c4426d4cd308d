package dev.hashring.grpc;

import dev.hashring.core.BoundedLoad;
import io.grpc.ClientStreamTracer;
import io.grpc.Metadata;
import io.grpc.Status;
import java.lang.ref.Cleaner;
import java.util.Optional;
import java.util.function.Supplier;

/** Holds a lease for each open stream of a backend. Picks hold none: gRPC discards some picks. */
final class LeaseTracerFactory extends ClientStreamTracer.Factory {
  /**
   * If cancellation races with the pick of a buffered call, gRPC creates a stream that it neither
   * starts nor closes. That stream's lease is released when its tracer is garbage-collected.
   */
  private static final Cleaner CLEANER = Cleaner.create();

  private static final ClientStreamTracer NOOP_TRACER = new ClientStreamTracer() {};

  private final Supplier<Optional<? extends BoundedLoad.Lease<?>>> leaseSupplier;

  LeaseTracerFactory(Supplier<Optional<? extends BoundedLoad.Lease<?>>> leaseSupplier) {
    this.leaseSupplier = leaseSupplier;
  }

  @Override
  public ClientStreamTracer newClientStreamTracer(
      ClientStreamTracer.StreamInfo info, Metadata headers) {
    return leaseSupplier.get().<ClientStreamTracer>map(LeaseTracer::new).orElse(NOOP_TRACER);
  }

  private static final class LeaseTracer extends ClientStreamTracer {
    private final Cleaner.Cleanable cleanable;

    LeaseTracer(BoundedLoad.Lease<?> lease) {
      cleanable = CLEANER.register(this, lease::close);
    }

    @Override
    public void streamClosed(Status status) {
      cleanable.clean();
    }
  }
}
