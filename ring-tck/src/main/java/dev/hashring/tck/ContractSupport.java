package dev.hashring.tck;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Assertions and UTF-8 conversions that the contracts share. */
final class ContractSupport {
  static final int THREAD_COUNT = 4;

  private ContractSupport() {}

  static <S> void assertDiscoverable(Class<S> service, S plugin) {
    Class<?> type = plugin.getClass();
    assertTrue(
        ServiceLoader.load(service, type.getClassLoader()).stream()
            // For a static provider() method, type() is its return type, which may be a supertype.
            .filter(provider -> provider.type().isAssignableFrom(type))
            .anyMatch(provider -> provider.get().getClass() == type),
        type.getName()
            + " is not discoverable: annotate it with @AutoService("
            + service.getSimpleName()
            + ".class), and give it a public constructor without arguments");
    Path codeLocation =
        Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
    if (!type.getModule().isNamed() && Files.exists(codeLocation.resolve("module-info.class"))) {
      ModuleDescriptor module =
          ModuleFinder.of(codeLocation).findAll().iterator().next().descriptor();
      assertTrue(
          module.provides().stream()
              .anyMatch(provides -> provides.providers().contains(type.getName())),
          type.getName()
              + " is not discoverable on the module path: add \"provides "
              + service.getName()
              + " with "
              + type.getName()
              + ";\" to module-info.java");
    }
  }

  /** Runs {@code task} concurrently with each thread index, and fails if any call throws. */
  static void assertThreadSafe(String hint, IntConsumer task) {
    ExecutorService executor = Executors.newFixedThreadPool(THREAD_COUNT);
    CyclicBarrier startBarrier = new CyclicBarrier(THREAD_COUNT);
    List<Callable<Integer>> tasks =
        IntStream.range(0, THREAD_COUNT)
            .<Callable<Integer>>mapToObj(
                threadIndex ->
                    () -> {
                      startBarrier.await();
                      task.accept(threadIndex);
                      return threadIndex;
                    })
            .toList();
    try {
      for (Future<Integer> future : executor.invokeAll(tasks, 1, TimeUnit.MINUTES)) {
        future.get();
      }
    } catch (ExecutionException | InterruptedException | CancellationException e) {
      throw new AssertionError("not thread-safe: " + hint, e);
    } finally {
      executor.shutdownNow();
    }
  }

  static byte[] encodeUtf8(String string) {
    return string.getBytes(UTF_8);
  }

  static @Nullable String decodeUtf8(byte @Nullable [] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }
}
