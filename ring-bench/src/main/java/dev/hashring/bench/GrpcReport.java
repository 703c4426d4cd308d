package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.GrpcPolicyHarness.RING_HASH_POLICY;
import static dev.hashring.bench.GrpcPolicyHarness.RING_POLICY;

import dev.hashring.bench.JmhMeasurements.Parameters;
import io.grpc.ClientStreamTracer;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.Status;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares the gRPC policy with grpc-java's {@code ring_hash}, both with their defaults and the key
 * in a header. The optional second argument is the backend count.
 */
public final class GrpcReport {
  private static final int SMALL_BACKEND_COUNT = 5;
  private static final int KEY_COUNT = 2000;
  private static final int CALLS_PER_BACKEND = 20;

  private final JmhMeasurements measurements = new JmhMeasurements();
  private final int backendCount;
  private final List<EquivalentAddressGroup> backends;

  private GrpcReport(int backendCount) {
    this.backendCount = backendCount;
    backends = new SyntheticCluster(backendCount).createGrpcAddresses();
  }

  public static void main(String[] args) {
    System.out.println("| Operation | Backends | `ring` | `ring_hash` | Speedup |");
    System.out.println("|---|--:|--:|--:|--:|");
    GrpcReport report = new GrpcReport(args.length > 1 ? Integer.parseInt(args[1]) : 100);
    report.printTimes();
    report.printCounts();
    new GrpcReport(SMALL_BACKEND_COUNT).printCounts();
  }

  private void printTimes() {
    printTimeRow("A pick", "grpc pick");
    printTimeRow("A pick in one of three zones, which `ring_hash` ignores", "grpc local pick");
    printTimeRow("A pick, and its stream's start and end", "grpc stream");
    printTimeRow("One backend leaves or returns", "one grpc change");
    printTimeRow("The same, then 16,384 picks", "one grpc change under calls");
  }

  private void printCounts() {
    printCountRow("Excess moves among 2,000 keys when one joins", this::countExcessMovesOnAddition);
    printCountRow("The same when one is removed", this::countExcessMovesOnRemoval);
    printCountRow("The same when one fails", this::countExcessMovesOnFailure);
    printCountRow(
        "Max calls on a backend, of " + CALLS_PER_BACKEND * backendCount + " open for one key",
        this::measureHotKeyMaxLoad);
  }

  private void printTimeRow(String label, String operation) {
    Parameters parameters = Parameters.of(backendCount);
    String ringCase = operation + ":" + RING_POLICY;
    String ringHashCase = operation + ":" + RING_HASH_POLICY;
    printLine(
        "| %s | %,d | %s | %s | %.2fx |",
        label,
        backendCount,
        measurements.getMeasurement(ringCase, parameters),
        measurements.getMeasurement(ringHashCase, parameters),
        measurements.computeSpeedup(ringCase, ringHashCase, parameters));
  }

  private void printCountRow(String label, ToLongFunction<GrpcPolicyHarness> metric) {
    printLine(
        "| %s | %,d | %,d | %,d | |",
        label,
        backendCount,
        metric.applyAsLong(new GrpcPolicyHarness(RING_POLICY, backends)),
        metric.applyAsLong(new GrpcPolicyHarness(RING_HASH_POLICY, backends)));
  }

  private long countExcessMovesOnAddition(GrpcPolicyHarness harness) {
    List<EquivalentAddressGroup> grown =
        new SyntheticCluster(backendCount + 1).createGrpcAddresses();
    return countExcessMoves(
        harness, grown.get(backendCount), added -> harness.updateBackends(grown));
  }

  private long countExcessMovesOnRemoval(GrpcPolicyHarness harness) {
    return countExcessMoves(
        harness,
        backends.get(0),
        removed -> harness.updateBackends(backends.subList(1, backendCount)));
  }

  private long countExcessMovesOnFailure(GrpcPolicyHarness harness) {
    return countExcessMoves(harness, backends.get(0), harness::failBackend);
  }

  /** Counts the keys that {@code change} moves between two backends other than {@code backend}. */
  private static long countExcessMoves(
      GrpcPolicyHarness harness, EquivalentAddressGroup backend, Consumer<SocketAddress> change) {
    SocketAddress changed = backend.getAddresses().get(0);
    List<SocketAddress> before = pickOwners(harness);
    change.accept(changed);
    List<SocketAddress> after = pickOwners(harness);
    if (before.contains(changed) == after.contains(changed)) {
      throw new IllegalStateException("the change neither added nor removed " + changed);
    }
    return IntStream.range(0, KEY_COUNT)
        .filter(key -> !before.get(key).equals(after.get(key)))
        .filter(key -> !before.get(key).equals(changed) && !after.get(key).equals(changed))
        .count();
  }

  private static List<SocketAddress> pickOwners(GrpcPolicyHarness harness) {
    return Stream.of(BenchmarkKeys.generate("user"))
        .limit(KEY_COUNT)
        .map(
            key ->
                GrpcPolicyHarness.getPickedAddress(
                    harness.pick(GrpcPolicyHarness.createPickArgs(key))))
        .toList();
  }

  private long measureHotKeyMaxLoad(GrpcPolicyHarness harness) {
    PickSubchannelArgs call = GrpcPolicyHarness.createPickArgs("hot");
    Map<SocketAddress, Integer> callCounts = new HashMap<>();
    List<ClientStreamTracer> openStreams = new ArrayList<>();
    while (openStreams.size() < CALLS_PER_BACKEND * backendCount) {
      PickResult pick = harness.pick(call);
      openStreams.add(GrpcPolicyHarness.startStream(pick, call));
      callCounts.merge(GrpcPolicyHarness.getPickedAddress(pick), 1, Integer::sum);
    }
    openStreams.forEach(stream -> stream.streamClosed(Status.OK));
    return Collections.max(callCounts.values());
  }
}
