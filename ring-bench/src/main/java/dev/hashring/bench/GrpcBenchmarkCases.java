package dev.hashring.bench;

import dev.hashring.bench.BenchmarkCases.BenchmarkCase;
import dev.hashring.grpc.RingPolicy;
import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The cases that {@link GrpcReport} times. A case name has the form {@code OPERATION:POLICY}. */
final class GrpcBenchmarkCases {
  private final SyntheticCluster cluster;
  private final GrpcPolicyHarness harness;
  private final PickSubchannelArgs[] calls;
  private int changeCount;

  private GrpcBenchmarkCases(GrpcPolicyHarness harness, SyntheticCluster cluster, String[] keys) {
    this.cluster = cluster;
    this.harness = harness;
    calls =
        Stream.of(keys).map(GrpcPolicyHarness::createPickArgs).toArray(PickSubchannelArgs[]::new);
    Stream.of(calls).forEach(harness::pick);
  }

  static BenchmarkCase createCase(String name, SyntheticCluster cluster, String[] keys) {
    String[] parts = name.split(":", 2);
    List<EquivalentAddressGroup> backends = cluster.createGrpcAddresses();
    GrpcPolicyHarness harness =
        parts[0].equals("grpc local pick") && parts[1].equals(GrpcPolicyHarness.RING_POLICY)
            ? new GrpcPolicyHarness(parts[1], Map.of("localZone", "zone-0"), assignZones(backends))
            : new GrpcPolicyHarness(parts[1], backends);
    GrpcBenchmarkCases cases = new GrpcBenchmarkCases(harness, cluster, keys);
    return switch (parts[0]) {
      case "grpc pick", "grpc local pick" -> cases.createPicks();
      case "grpc stream" -> cases.createStreams();
      case "one grpc change" -> cases.createBackendChange(0);
      case "one grpc change under calls" -> cases.createBackendChange(BenchmarkKeys.COUNT);
      default -> throw new IllegalArgumentException("unknown benchmark case: " + name);
    };
  }

  private static List<EquivalentAddressGroup> assignZones(List<EquivalentAddressGroup> backends) {
    return IntStream.range(0, backends.size())
        .mapToObj(
            i ->
                new EquivalentAddressGroup(
                    backends.get(i).getAddresses(),
                    Attributes.newBuilder().set(RingPolicy.ZONE, "zone-" + i % 3).build()))
        .toList();
  }

  private BenchmarkCase createPicks() {
    return blackhole -> {
      for (PickSubchannelArgs call : calls) {
        blackhole.consume(harness.pick(call));
      }
    };
  }

  private BenchmarkCase createStreams() {
    return blackhole -> {
      for (PickSubchannelArgs call : calls) {
        GrpcPolicyHarness.startStream(harness.pick(call), call).streamClosed(Status.OK);
      }
    };
  }

  /** Alternately removes and restores the middle backend, then makes {@code pickCount} picks. */
  private BenchmarkCase createBackendChange(int pickCount) {
    List<EquivalentAddressGroup> all = cluster.createGrpcAddresses();
    List<EquivalentAddressGroup> reduced = new ArrayList<>(all);
    reduced.remove(all.size() / 2);
    return blackhole -> {
      harness.updateBackends(changeCount++ % 2 == 0 ? reduced : all);
      for (int i = 0; i < pickCount; i++) {
        blackhole.consume(harness.pick(calls[i]));
      }
    };
  }
}
