/* The qualified name of a C++ type, the same on every compiler, worked out at compile time without RTTI.
 *
 * Compilers differ in what they print for a type. So this leaves out `struct` and its like, unnamed
 * namespaces, enclosing functions and the standard library's inline namespaces. It spells template arguments
 * itself, with numbers named by their size: `ai::Slots<u8,4>`. */
#ifndef VARVE_DETAIL_TYPE_NAME_HPP
#define VARVE_DETAIL_TYPE_NAME_HPP

#include <stddef.h>
#include <type_traits>

/* GCC would make a variable in a template a unique symbol, and a module with one cannot be unloaded. */
#if defined(__GNUC__) && !defined(_WIN32) && !defined(__CYGWIN__)
#define VARVE_DETAIL_HIDDEN __attribute__((visibility("hidden")))
#else
#define VARVE_DETAIL_HIDDEN
#endif

namespace varve_detail {

struct text_range {
    const char *first;
    const char *last;

    constexpr bool starts_with(const char *prefix) const {
        const char *at = first;
        for (; *prefix && at != last && *at == *prefix; prefix++) {
            at++;
        }
        return !*prefix;
    }

    /* Where the text occurs first, or `last`. */
    constexpr const char *find(const char *text) const {
        const char *at = first;
        while (at != last && !text_range{at, last}.starts_with(text)) {
            at++;
        }
        return at;
    }

    constexpr bool skip(const char *prefix) {
        const bool found = starts_with(prefix);
        for (; found && *prefix; prefix++) {
            first++;
        }
        return found;
    }
};

/* A type as this compiler prints it. */
template <class T> constexpr auto spelling() {
#if defined(__GNUC__) || defined(__clang__)
    const char *whole = __PRETTY_FUNCTION__;
    text_range text{whole, whole + sizeof __PRETTY_FUNCTION__ - sizeof "]"};
    text.first = text.find("T = ") + 4;
#else
    const char *whole = __FUNCSIG__;
    text_range text{whole, whole + sizeof __FUNCSIG__ - sizeof ">(void)"};
    text.first = text.find("spelling<") + 9;
#endif
    return text;
}

/* Counts a name's characters, and stores them if it has somewhere to. */
struct name_writer {
    char *out = nullptr;
    size_t length = 0;
    bool is_portable = true; /* false if another compiler might give another name */

    constexpr void put(char character) {
        if (out) {
            out[length] = character;
        }
        length++;
    }

    constexpr void put(const char *text) {
        for (; *text; text++) {
            put(*text);
        }
    }

    constexpr void put_number(unsigned long long number) {
        if (number >= 10) {
            put_number(number / 10);
        }
        put(static_cast<char>('0' + number % 10));
    }

    /* A name with its scopes. Those up to an enclosing function are left out, as Clang never prints them. */
    constexpr void put_qualified(text_range text) {
        while (text.skip("struct ") || text.skip("class ") || text.skip("union ") || text.skip("enum ")) {
        }
        for (text_range rest = text; rest.first != rest.last;) {
            if (skip_unnamed_scope(rest)) {
                continue;
            }
            if (rest.skip(")::") || rest.skip(") const::") || rest.skip(")>::") || rest.skip(" mutable>::") ||
                rest.skip("'::")) {
                text.first = rest.first;
            } else {
                rest.first++;
            }
        }
        while (text.first != text.last) {
            if (!skip_unnamed_scope(text) && !text.skip("__cxx11::") && !text.skip("__1::") &&
                !text.skip("__ndk1::")) {
                is_portable = is_portable && is_of_a_name(*text.first);
                put(*text.first++);
            }
        }
    }

    /* The name of a template, from that of an instance. */
    constexpr void put_template(text_range text) {
        if (text.last[-1] != '>') { /* libc++ has Clang print std::string and its like by their aliases */
            is_portable = is_portable && text.find("string") != text.last;
            put(text.find("_view") != text.last ? "std::basic_string_view" : "std::basic_string");
            return;
        }
        for (int depth = 0; text.last != text.first;) {
            text.last--;
            depth += (*text.last == '>') - (*text.last == '<');
            if (depth == 0 && *text.last == '<') {
                break;
            }
        }
        put_qualified(text);
    }

    static constexpr bool skip_unnamed_scope(text_range &text) {
        return text.skip("{anonymous}::") || text.skip("(anonymous namespace)::") ||
               text.skip("`anonymous namespace'::") || text.skip("`anonymous-namespace'::");
    }

    static constexpr bool is_of_a_name(char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
               c == ':' || (c & 0x80);
    }
};

template <class T> struct type_namer {
    static constexpr void write(name_writer &name) {
        if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, char>) {
            name.put(std::is_same_v<T, bool> ? "bool" : "char");
        } else if constexpr (std::is_arithmetic_v<T>) {
            name.put(std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u');
            name.put_number(sizeof(T) * 8);
        } else {
            name.put_qualified(spelling<T>());
        }
    }
};

template <class T> struct type_namer<const T> {
    static constexpr void write(name_writer &name) {
        name.put("const ");
        type_namer<T>::write(name);
    }
};

template <class T> struct type_namer<T *> {
    static constexpr void write(name_writer &name) {
        type_namer<T>::write(name);
        name.put('*');
    }
};

/* A template argument that is a number or an enumerator. */
template <auto Value> struct constant {};

template <auto Value> struct type_namer<constant<Value>> {
    static constexpr void write(name_writer &name) {
        if constexpr (std::is_integral_v<decltype(Value)> || std::is_enum_v<decltype(Value)>) {
            const auto number = static_cast<unsigned long long>(Value);
            const bool is_negative = Value < decltype(Value){};
            name.put(is_negative ? "-" : "");
            name.put_number(is_negative ? 0 - number : number);
        } else {
            name.is_portable = false;
        }
    }
};

template <class Instance, class... Arguments> struct instance_namer {
    static constexpr void write(name_writer &name) {
        name.put_template(spelling<Instance>());
        name.put('<');
        [[maybe_unused]] const char *separator = "";
        ((name.put(separator), type_namer<Arguments>::write(name), separator = ","), ...);
        name.put('>');
    }
};

template <template <class...> class Template, class... Types>
struct type_namer<Template<Types...>> : instance_namer<Template<Types...>, Types...> {};

template <template <auto, auto...> class Template, auto First, auto... Rest>
struct type_namer<Template<First, Rest...>>
    : instance_namer<Template<First, Rest...>, constant<First>, constant<Rest>...> {};

template <template <class, auto, auto...> class Template, class Type, auto First, auto... Rest>
struct type_namer<Template<Type, First, Rest...>>
    : instance_namer<Template<Type, First, Rest...>, Type, constant<First>, constant<Rest>...> {};

/* As in glm::vec. */
template <template <auto, class, auto...> class Template, auto First, class Type, auto... Rest>
struct type_namer<Template<First, Type, Rest...>>
    : instance_namer<Template<First, Type, Rest...>, constant<First>, Type, constant<Rest>...> {};

/* As in glm::mat. */
template <template <auto, auto, class, auto...> class Template, auto First, auto Second, class Type,
          auto... Rest>
struct type_namer<Template<First, Second, Type, Rest...>>
    : instance_namer<Template<First, Second, Type, Rest...>, constant<First>, constant<Second>, Type,
                     constant<Rest>...> {};

/* Stands for a type, or for its template if it has one. This is named whatever its arguments are. */
template <class T> struct without_arguments {};

template <class T> struct type_namer<without_arguments<T>> {
    static constexpr void write(name_writer &name) {
        const text_range text = spelling<T>();
        text.last[-1] == '>' ? name.put_template(text) : name.put_qualified(text);
    }
};

template <size_t Length> struct type_name {
    char text[Length + 1];
    bool is_portable;
};

template <class T> constexpr size_t name_length() {
    name_writer counter;
    type_namer<T>::write(counter);
    return counter.length;
}

template <class T> constexpr auto make_name() {
    type_name<name_length<T>()> name{};
    name_writer writer{name.text};
    type_namer<T>::write(writer);
    name.is_portable = writer.is_portable;
    return name;
}

template <class T> VARVE_DETAIL_HIDDEN inline constexpr auto name_of = make_name<T>();

} // namespace varve_detail

#endif
