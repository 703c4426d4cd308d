package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes an object as a simpler one, from which a factory method recreates it. */
final class ConvertingSerializer<T, S> extends Serializer<T> {
  private final Function<T, @Nullable S> toState;
  private final Function<S, ?> fromState;

  private ConvertingSerializer(Function<T, @Nullable S> toState, Function<S, ?> fromState) {
    this.toState = toState;
    this.fromState = fromState;
  }

  static <T, S> Serializer<T> of(Function<T, @Nullable S> toState, Function<S, ?> fromState) {
    return new ConvertingSerializer<>(toState, fromState);
  }

  @Override
  public void write(Kryo kryo, Output output, T value) {
    kryo.writeClassAndObject(output, toState.apply(value));
  }

  @Override
  @SuppressWarnings("unchecked")
  public T read(Kryo kryo, Input input, Class<? extends T> type) {
    GraphKryo graph = (GraphKryo) kryo;
    T value = (T) fromState.apply((S) graph.readClassAndObject(input));
    if (graph.mayBeIncomplete()) {
      ContainerSerializer.deferLookupCheck(graph, value);
    }
    return value;
  }
}
