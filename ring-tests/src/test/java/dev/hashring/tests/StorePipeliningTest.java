package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.StoreException;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Tests that each call in a shared pipeline gets its own reply or its own failure. */
class StorePipeliningTest extends AbstractRedisTest {
  @Test
  void eachCallerGetsItsOwnReplyDespiteInterruptsAndLargeReads() {
    LocalRedis server = servers.start();
    ConsistentHashNode store =
        initStore(writeRingFile("\"timeoutMillis\": 20000", formatNodeList(server)));
    store.put("large", new byte[2 << 20]);
    runConcurrently(
        32,
        threadIndex -> {
          for (int i = 1; i <= 400; i++) {
            if (threadIndex == 0 && i % 200 == 0) {
              assertEquals(2 << 20, store.get("large").length);
            } else if (threadIndex == 1) {
              getWithConcurrentInterrupt(store);
            }
            assertEquals(i, store.increment("count" + threadIndex, 1));
            assertArrayEquals(toBytes(Integer.toString(i)), store.get("count" + threadIndex));
          }
        });
  }

  @Test
  void writeThatTimesOutInQueueIsReportedAsNotApplied() {
    LocalRedis server = servers.start();
    ConsistentHashNode store =
        initStore(
            writeRingFile("\"timeoutMillis\": 1000, \"poolSize\": 1", formatNodeList(server)));
    store.put("script", toBytes("loaded"));
    Map<String, Class<?>> failureTypes = new ConcurrentHashMap<>();
    server.pause();
    runConcurrently(
        16,
        threadIndex -> {
          String key = "k" + threadIndex;
          failureTypes.put(
              key,
              assertThrows(StoreException.class, () -> store.put(key, toBytes("v"))).getClass());
        });
    server.resume();
    assertTrue(failureTypes.containsValue(NodeUnavailableException.class));
    failureTypes.forEach(
        (key, failureType) ->
            assertTrue(
                failureType == OutcomeUnknownException.class
                    || !server.call(jedis -> jedis.exists(key))));
  }

  @Test
  void stalledLargeReplyDoesNotBlockSmallCalls() throws IOException {
    LocalRedis server = servers.start();
    Semaphore resumePermit = new Semaphore(0);
    CompletableFuture<Boolean> stalled = new CompletableFuture<>();
    UnaryOperator<String> stallOnMarker =
        reply -> {
          if (reply.contains("\u0007") && stalled.complete(true)) {
            resumePermit.acquireUninterruptibly();
          }
          return reply;
        };
    LocalProxy proxy = closeAfterTest(new LocalProxy(server, stallOnMarker));
    closeAfterTest(resumePermit::release);
    ConsistentHashNode store =
        initStore(
            writeRingFile("\"timeoutMillis\": 600000", List.of(formatNode("n0", proxy.address()))));
    byte[] largeValue = new byte[2 << 20];
    largeValue[largeValue.length / 2] = 7;
    store.put("large", largeValue);
    CompletableFuture<byte[]> largeRead = CompletableFuture.supplyAsync(() -> store.get("large"));
    stalled.join();
    runConcurrently(8, threadIndex -> assertEquals(1, store.increment("small" + threadIndex, 1)));
    resumePermit.release();
    assertArrayEquals(largeValue, largeRead.join());
  }

  /** Calls {@code get} while another thread interrupts this one at an arbitrary point. */
  private static void getWithConcurrentInterrupt(Node store) {
    CompletableFuture<Void> interrupt =
        CompletableFuture.runAsync(Thread.currentThread()::interrupt);
    try {
      assertNull(store.get("absent"));
    } catch (StoreException e) {
      assertTrue(e.getMessage().contains("interrupted"), e.getMessage());
    }
    interrupt.join();
    assertTrue(Thread.interrupted());
  }
}
