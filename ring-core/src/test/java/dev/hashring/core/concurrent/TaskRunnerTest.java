package dev.hashring.core.concurrent;

import static dev.hashring.testing.Awaits.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class TaskRunnerTest {
  private static final List<Integer> ITEMS = IntStream.range(0, 500).boxed().toList();

  private final RuntimeException failure = new IllegalStateException();
  private final List<Integer> processed = new CopyOnWriteArrayList<>();
  private final List<Runnable> queuedTasks = new ArrayList<>();
  private final TaskRunner queueingRunner = new TaskRunner(queuedTasks::add, Scheduler.shared());

  @AfterEach
  void runQueuedTasks() {
    queuedTasks.forEach(Runnable::run);
    queuedTasks.clear();
  }

  @Test
  void mapReturnsResultsInItemOrder() {
    assertEquals(ITEMS.stream().map(i -> -i).toList(), TaskRunner.SHARED.map(ITEMS, 4, i -> -i));
  }

  @Test
  void mapInterruptsRunningTasksAndSkipsRemainingItemsOnFailure() {
    CompletableFuture<Integer> started = new CompletableFuture<>();
    Function<Integer, Integer> task =
        item -> {
          if (item == 0) {
            started.join();
            throw failure;
          }
          started.complete(item);
          return blockUntilInterrupted(item);
        };
    assertSame(
        failure,
        assertThrows(
            RuntimeException.class, () -> TaskRunner.SHARED.map(List.of(0, 1, 2), 2, task)));
    assertEquals(List.of(1), processed);
  }

  @Test
  void mapWaitsForTasksToStopWhenCallerIsInterrupted() {
    Thread caller = Thread.currentThread();
    Function<Integer, Integer> task =
        item -> {
          caller.interrupt();
          return blockUntilInterrupted(item);
        };
    assertThrows(StoreException.class, () -> TaskRunner.SHARED.map(List.of(0, 1), 1, task));
    assertTrue(Thread.interrupted());
    assertEquals(List.of(0), processed);
  }

  @Test
  void forEachProcessesEveryItemWithoutHelpersAndThrowsFirstFailure() {
    Consumer<Integer> action =
        item -> {
          processed.add(item);
          throw item == 0 ? failure : new IllegalStateException("a later failure");
        };
    assertSame(
        failure,
        assertThrows(
            RuntimeException.class, () -> queueingRunner.forEach(List.of(0, 1, 2), action)));
    assertEquals(List.of(0, 1, 2), processed);
  }

  @Test
  void forEachLimitsHelperThreadsAcrossCalls() {
    queueingRunner.forEach(ITEMS, processed::add);
    queueingRunner.forEach(ITEMS, processed::add);
    assertEquals(2 * ITEMS.size(), processed.size());
    assertTrue(queuedTasks.size() <= TaskRunner.MAX_HELPER_THREADS);

    runQueuedTasks();
    queueingRunner.forEach(List.of(0, 1), processed::add);
    assertEquals(1, queuedTasks.size());
  }

  @Test
  void invokeAllReturnsIncompleteFuturesAfterTimeout() {
    var futures = queueingRunner.invokeAll(List.of(1), i -> -i, Duration.ofMillis(1));
    assertFalse(futures.get(1).isDone());
    runQueuedTasks();
    assertEquals(-1, Futures.getResult(futures.get(1)));
  }

  @Test
  void completeAllUsesNoThreadForSentCallsAndCompletesAllDespiteFailure() {
    List<Integer> sent = new ArrayList<>();
    List<PreparedCall<Boolean>> calls = new ArrayList<>();
    for (int item : ITEMS) {
      calls.add(
          new PreparedCall<>() {
            @Override
            public boolean trySend() {
              return sent.add(item);
            }

            @Override
            public Boolean complete() {
              processed.add(sent.size());
              throw failure;
            }
          });
    }
    assertSame(
        failure, assertThrows(RuntimeException.class, () -> queueingRunner.completeAll(calls)));
    assertEquals(Collections.nCopies(ITEMS.size(), ITEMS.size()), processed);
    assertEquals(List.of(), queuedTasks);
  }

  @Test
  void completeAllPassesInterruptToHelpers() {
    Thread caller = Thread.currentThread();
    AtomicInteger startedCount = new AtomicInteger();
    PreparedCall<Integer> call =
        () -> {
          if (startedCount.incrementAndGet() == 2) {
            caller.interrupt();
          }
          return blockUntilInterrupted(0);
        };
    TaskRunner.SHARED.completeAll(List.of(call, call));
    assertTrue(Thread.interrupted());
    assertEquals(List.of(0, 0), processed);
  }

  @Test
  void elasticQueueStartsEveryTaskEvenIfAllBlock() {
    CountDownLatch started = new CountDownLatch(100);
    Runnable task =
        () -> {
          started.countDown();
          TaskRunner.SHARED.awaitUninterruptibly(started);
          processed.add(0);
        };
    ElasticTaskQueue.executeAll(
        Collections.nCopies(100, task), TaskRunner.SHARED, Duration.ofMillis(40));
    waitUntil(() -> processed.size() == 100);
  }

  @Test
  void elasticQueueAddsNoThreadForFastTasks() {
    List<Runnable> tasks = ITEMS.stream().<Runnable>map(item -> () -> processed.add(item)).toList();
    ElasticTaskQueue.executeAll(tasks, queueingRunner, Duration.ofHours(1));
    assertEquals(5, queuedTasks.size());
    runQueuedTasks();
    assertEquals(ITEMS, processed);
  }

  private int blockUntilInterrupted(int item) {
    while (!Thread.currentThread().isInterrupted()) {
      LockSupport.park();
    }
    processed.add(item);
    return item;
  }
}
