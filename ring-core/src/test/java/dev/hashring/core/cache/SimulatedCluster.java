package dev.hashring.core.cache;

import dev.hashring.api.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The servers, the virtual clock and the random numbers of one simulation. */
final class SimulatedCluster {
  final Random random;
  final SimulatedScheduler scheduler;
  final List<SimulatedServer> servers = new ArrayList<>();

  /** The settings of processes that start from now on. */
  final Map<String, Object> settings = new HashMap<>();

  long maxPendingBytes = 1 << 20;

  /** The time at which the last of the injected faults ends. */
  long lastFaultMillis;

  /** The probability that a message is delayed by up to 40 ms, instead of arriving at once. */
  double slowMessageProbability;

  SimulatedCluster(long seed, int serverCount) {
    random = new Random(new SplittableRandom(seed).nextLong());
    scheduler = new SimulatedScheduler(random);
    for (int i = 0; i < serverCount; i++) {
      servers.add(new SimulatedServer(Character.toString('a' + i), scheduler, random));
    }
  }

  /** Returns a member for each server whose weight is not negative. */
  List<Member> createMembers(int... weights) {
    return IntStream.range(0, weights.length)
        .filter(i -> weights[i] >= 0)
        .mapToObj(i -> createMember(servers.get(i).name, servers.get(i)).withWeight(weights[i]))
        .toList();
  }

  Member createMember(String name, SimulatedServer server) {
    return Member.named(name).withAddress("simulated://" + server.name);
  }

  /** Opens a cache in a new process, and waits for that. */
  SimulatedProcess startProcess(List<Member> members) {
    SimulatedProcess process = new SimulatedProcess(this, members);
    process.runAndWait(process::openCache);
    return process;
  }

  <T> T pickRandom(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  void sleepMillis(long millis) {
    scheduler.sleepMillis(millis);
  }

  long getMillis() {
    return scheduler.getNanos() / 1_000_000;
  }
}
