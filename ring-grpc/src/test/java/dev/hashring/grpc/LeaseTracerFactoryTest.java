package dev.hashring.grpc;

import static dev.hashring.testing.Awaits.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import io.grpc.ClientStreamTracer;
import io.grpc.Metadata;
import org.junit.jupiter.api.Test;

class LeaseTracerFactoryTest {
  @Test
  void releasesLeaseWhenUnclosedStreamIsGarbageCollected() {
    BoundedLoad<String> router =
        BoundedLoad.over(ConsistentHash.<String>builder().add("a", "a").build());
    ClientStreamTracer[] tracer = {
      new LeaseTracerFactory(() -> router.acquireOn("a"))
          .newClientStreamTracer(ClientStreamTracer.StreamInfo.newBuilder().build(), new Metadata())
    };
    assertEquals(1, router.openLeases("a"));
    tracer[0] = null;
    waitUntil(
        () -> {
          System.gc();
          return router.openLeases("a") == 0;
        });
  }
}
