package dev.hashring.spring.cache;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.AnnotatedParameter;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.type.TypeFactory;

/**
 * Writes values as JSON with the names of their classes, and reads only trusted classes: the JDK's
 * values and collections, and those of the packages that it is given.
 *
 * <p>An object is written by its fields, following Jackson's annotations, so a hit lacks whatever
 * they omit. An entry is unreadable if it has an unknown field, or lacks a record component.
 * Classes are loaded with the context class loader of the thread that creates the serializer.
 */
public final class JsonCacheSerializer implements CacheSerializer {
  private final ObjectWriter writer;
  private final ObjectReader reader;

  /** Trusts the classes of {@code trustedPackages} and their subpackages. */
  public JsonCacheSerializer(Collection<String> trustedPackages) {
    this(trustedPackages, builder -> {});
  }

  /**
   * As {@link #JsonCacheSerializer(Collection)}, with a {@code customizer} that runs last, such as
   * to add modules.
   */
  public JsonCacheSerializer(
      Collection<String> trustedPackages, Consumer<JsonMapper.Builder> customizer) {
    JsonMapper.Builder builder =
        createBuilder()
            .setDefaultTyping(new TrustedTypeResolverBuilder(new TrustedClasses(trustedPackages)))
            .addModules(new TypedMapKeyModule(this), new BoxedOptionalModule())
            // The context class loader of a reading thread may not be the application's.
            .typeFactory(
                TypeFactory.createDefaultInstance()
                    .withClassLoader(ClassUtils.getDefaultClassLoader()))
            .annotationIntrospector(new AllFieldsIntrospector())
            .changeDefaultVisibility(
                visible ->
                    visible
                        .withFieldVisibility(Visibility.ANY)
                        .withGetterVisibility(Visibility.NONE)
                        .withIsGetterVisibility(Visibility.NONE)
                        .withSetterVisibility(Visibility.NONE))
            .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS);
    customizer.accept(builder);
    JsonMapper mapper = builder.build();
    writer = mapper.writerFor(Object.class);
    reader = mapper.readerFor(Object.class);
  }

  @Override
  public byte[] serialize(@Nullable Object value) {
    return writer.writeValueAsBytes(value);
  }

  @Override
  public @Nullable Object deserialize(byte[] bytes) {
    return reader.readValue(bytes);
  }

  private static JsonMapper.Builder createBuilder() {
    try {
      return JsonMapper.builder();
    } catch (NoClassDefFoundError e) {
      throw new IllegalStateException(
          "JsonCacheSerializer needs a newer jackson-annotations than the class path has; use the default serializer, or depend on com.fasterxml.jackson.core:jackson-annotations 2.21 or later",
          e);
    }
  }

  /** Writes nulls and requires every component, so an older record's entry is unreadable. */
  private static final class AllFieldsIntrospector extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    @Override
    public JsonInclude.Value findPropertyInclusion(MapperConfig<?> config, Annotated annotated) {
      return JsonInclude.Value.empty();
    }

    @Override
    public @Nullable Boolean hasRequiredMarker(MapperConfig<?> config, AnnotatedMember member) {
      RecordComponent[] components = member.getDeclaringClass().getRecordComponents();
      if (member instanceof AnnotatedParameter parameter
          && components != null
          && components.length == parameter.getOwner().getParameterCount()) {
        return !components[parameter.getIndex()]
            .getAccessor()
            .isAnnotationPresent(JsonIgnore.class);
      }
      return super.hasRequiredMarker(config, member);
    }
  }
}
