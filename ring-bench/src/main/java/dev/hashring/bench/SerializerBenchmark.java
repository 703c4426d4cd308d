package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultSerializers;
import dev.hashring.spring.cache.BinaryCacheSerializer;
import dev.hashring.spring.cache.CacheSerializer;
import dev.hashring.spring.cache.JsonCacheSerializer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.serializer.DefaultDeserializer;
import org.springframework.util.SerializationUtils;

/** Compares the size and the speed of serializers, on one thread and without a server. */
final class SerializerBenchmark {
  private SerializerBenchmark() {}

  private static final class JdkSerializer implements CacheSerializer {
    @Override
    public byte[] serialize(@Nullable Object value) {
      return requireNonNull(SerializationUtils.serialize(value));
    }

    @Override
    public Object deserialize(byte[] bytes) throws IOException {
      return new DefaultDeserializer().deserializeFromByteArray(bytes);
    }
  }

  /** Kryo with references and its default serializers, without an allowlist. Not thread-safe. */
  private static final class PlainKryoSerializer implements CacheSerializer {
    private final Kryo kryo = new Kryo();

    PlainKryoSerializer() {
      kryo.setRegistrationRequired(false);
      kryo.setReferences(true);
      kryo.addDefaultSerializer(UUID.class, new DefaultSerializers.UUIDSerializer());
    }

    @Override
    public byte[] serialize(@Nullable Object value) {
      Output output = new Output(256, -1);
      kryo.writeClassAndObject(output, value);
      return output.toBytes();
    }

    @Override
    public Object deserialize(byte[] bytes) {
      return kryo.readClassAndObject(new Input(bytes));
    }
  }

  static void printTable() throws IOException {
    List<String> trustedPackages = List.of(CachedValues.class.getPackageName());
    Map<String, CacheSerializer> serializers = new LinkedHashMap<>();
    serializers.put("`BinaryCacheSerializer`", new BinaryCacheSerializer(trustedPackages));
    serializers.put("`JsonCacheSerializer`", new JsonCacheSerializer(trustedPackages));
    serializers.put("Java serialization", new JdkSerializer());
    serializers.put("Kryo's defaults", new PlainKryoSerializer());
    System.out.println("\n| Value | Serializer | Bytes | Read, us | Write, us |");
    System.out.println("|---|---|--:|--:|--:|");
    printRows("A small record", CachedValues.createUser(7), serializers);
    printRows("A list of 100 entities", CachedValues.createOrders(7), serializers);
  }

  private static void printRows(
      String label, Object value, Map<String, CacheSerializer> serializers) throws IOException {
    List<LoadGenerator.Operation> operations = new ArrayList<>();
    for (CacheSerializer serializer : serializers.values()) {
      byte[] bytes = serializer.serialize(value);
      operations.add(sequenceNumber -> serializer.deserialize(bytes) != null);
      operations.add(sequenceNumber -> serializer.serialize(value).length > 0);
    }
    LoadGenerator.measureMedianThroughputs(1, 1, Duration.ofMillis(700), operations); // Warm-up.
    double[] rates =
        LoadGenerator.measureMedianThroughputs(5, 1, Duration.ofMillis(100), operations);
    int index = 0;
    for (Map.Entry<String, CacheSerializer> entry : serializers.entrySet()) {
      printLine(
          "| %s | %s | %,d | %,.2f | %,.2f |",
          label,
          entry.getKey(),
          entry.getValue().serialize(value).length,
          1e6 / rates[index],
          1e6 / rates[index + 1]);
      index += 2;
    }
  }
}
