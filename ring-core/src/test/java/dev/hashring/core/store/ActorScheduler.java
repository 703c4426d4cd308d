package dev.hashring.core.store;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Runs actor threads one at a time on a logical clock. The seed determines the interleaving, which
 * includes occasional long pauses.
 */
final class ActorScheduler {
  final Random random;

  private final List<Actor> suspendedActors = new ArrayList<>();

  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<Actor> currentActor = new ThreadLocal<>();

  private final CompletableFuture<Void> completion = new CompletableFuture<>();
  private final List<Throwable> failures = new ArrayList<>();
  private long time;

  private static final class Actor {
    final Semaphore runPermit = new Semaphore(0);
    long wakeTime;
  }

  ActorScheduler(long seed) {
    random = new Random(seed);
  }

  /** Advances the logical clock, and returns its new value. */
  long advanceClock() {
    return ++time;
  }

  boolean isActorThread() {
    return currentActor.get() != null;
  }

  void spawnActor(Runnable task) {
    Actor actor = new Actor();
    suspendedActors.add(actor);
    Thread thread =
        new Thread(
            () -> {
              actor.runPermit.acquireUninterruptibly();
              currentActor.set(actor);
              try {
                task.run();
              } catch (RuntimeException | AssertionError e) {
                failures.add(e);
              }
              resumeNextActor();
            });
    thread.setDaemon(true);
    thread.start();
  }

  /** Yields to a random runnable actor. One call in 25 also sleeps for up to 400 ticks. */
  void yieldActor() {
    if (isActorThread()) {
      suspendActor(random.nextInt(25) == 0 ? random.nextInt(400) : 0);
    }
  }

  /** Suspends the calling actor for at least {@code ticks}. Has no effect on other threads. */
  void suspendActor(int ticks) {
    Actor actor = currentActor.get();
    if (actor != null) {
      actor.wakeTime = advanceClock() + ticks;
      suspendedActors.add(actor);
      resumeNextActor();
      actor.runPermit.acquireUninterruptibly();
    }
  }

  /** Runs all actors to completion, and throws the first failure of any of them. */
  void runActors() {
    resumeNextActor();
    completion.orTimeout(1, TimeUnit.MINUTES).join();
    if (!failures.isEmpty()) {
      throw new AssertionError(failures.get(0));
    }
  }

  private void resumeNextActor() {
    if (suspendedActors.isEmpty()) {
      completion.complete(null);
      return;
    }
    time =
        Math.max(
            time, suspendedActors.stream().mapToLong(actor -> actor.wakeTime).min().orElseThrow());
    List<Actor> runnableActors =
        suspendedActors.stream().filter(actor -> actor.wakeTime <= time).toList();
    Actor next = runnableActors.get(random.nextInt(runnableActors.size()));
    suspendedActors.remove(next);
    next.runPermit.release();
  }
}
