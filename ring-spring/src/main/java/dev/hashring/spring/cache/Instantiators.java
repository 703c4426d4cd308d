package dev.hashring.spring.cache;

import java.lang.reflect.Constructor;
import org.jspecify.annotations.Nullable;

/** Creates instances without running the constructors of classes outside the JDK. */
final class Instantiators {
  private Instantiators() {}

  /**
   * Returns a constructor that allocates a {@code type} and runs only the constructor with {@code
   * parameterTypes} of its nearest JDK superclass, as Java serialization does.
   */
  static Constructor<?> getJdkConstructor(Class<?> type, Class<?>... parameterTypes) {
    try {
      Constructor<?> constructor =
          FieldLayout.getJdkSuperclass(type).getDeclaredConstructor(parameterTypes);
      if (constructor.getDeclaringClass() == type) {
        return constructor;
      }
      // The module jdk.unsupported exports this class for serializers, but javac warns of any use.
      Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
      return (Constructor<?>)
          factory
              .getMethod("newConstructorForSerialization", Class.class, Constructor.class)
              .invoke(factory.getMethod("getReflectionFactory").invoke(null), type, constructor);
    } catch (ReflectiveOperationException e) {
      throw new UncacheableValueException(
          type.getName()
              + " cannot be instantiated; add the module jdk.unsupported to the runtime");
    }
  }

  static Object newInstance(Constructor<?> constructor, @Nullable Object... arguments) {
    try {
      return constructor.newInstance(arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          "cannot create a " + constructor.getDeclaringClass().getName(), e);
    }
  }
}
