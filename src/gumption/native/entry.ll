; Entries that CPython calls directly, so that one decision costs no Python code at all.
;
; They handle the usual arguments only. For anything else, mistakes included, they hand the whole
; call to a Python fallback, before any sensor has been read or any memory changed. The object
; `self` is a tuple whose first item is a bytes object that holds a %Binding. entry.py fills in
; the names that start with a dollar sign.

%Binding = type {
  [4 x i64],  ; CPython's PyMethodDef
  ptr,        ; 1  the %Plan
  ptr,        ; 2  the agent's %State
  ptr         ; 3  the fallback
}
%Plan = type {
  ptr,  ; 0  decide(row, results)
  ptr,  ; 1  where to find demand(row, result), or null while it is not compiled
  i64,  ; 2  how many numbers the inputs have; a row is these, dt, the params and the memory
  i64,  ; 3  how long a row is
  i64,  ; 4  how many numbers the outputs have; the results are these and the memory
  i64,  ; 5  how much memory
  ptr,  ; 6  an %Input for each of the inputs' numbers
  ptr,  ; 7  for each output: 1, 2 or 3 for that many numbers, else a tuple of its options
  ptr,  ; 8  the class of a decision
  ptr,  ; 9  convert(index, reading), for a sensor's reading that is not a plain number
  ptr,  ; 10 the string "dt"
  i64,  ; 11 how many inputs, with a point as one
  i64   ; 12 how many outputs, likewise
}
%Input = type {
  ptr,     ; 0  its name, or its point's
  ptr,     ; 1  a dict of options, or null
  double,  ; 2  its default, or NaN
  i64,     ; 3  its position in a call
  i64,     ; 4  1, or how many numbers its point has
  i64      ; 5  which of those it is
}
; A %State is doubles: which steps Python must take (0 none, 1 those without dt, 2 all), the
; coming row, then the last row. The coming row's dt is 1 while sensors are being read, else 0.

declare ptr @PyDict_GetItemWithError(ptr, ptr)
declare i64 @PyDict_Size(ptr)
declare double @PyFloat_AsDouble(ptr)
declare ptr @PyFloat_FromDouble(double)
declare ptr @PyErr_Occurred()
declare void @PyErr_Clear()
declare i32 @PyCallable_Check(ptr)
declare ptr @PyObject_Call(ptr, ptr, ptr)
declare ptr @PyObject_CallNoArgs(ptr)
declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare ptr @PyObject_Vectorcall(ptr, ptr, i64, ptr)
declare i32 @PySequence_Check(ptr)
declare ptr @PySequence_GetItem(ptr, i64)
declare i64 @PySequence_Size(ptr)
declare ptr @PyTuple_New(i64)
declare i32 @PyType_GetFlags(ptr)
declare ptr @PyType_GenericAlloc(ptr, i64)
declare void @Py_IncRef(ptr)
declare void @Py_DecRef(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

@index_and_object = private constant [3 x i8] c"nO\00"

!0 = !{!"branch_weights", i32 1, i32 100}  ; a branch whose first way is seldom taken

define private ptr @field(ptr %record, i64 %index) alwaysinline {
  %at = getelementptr ptr, ptr %record, i64 %index
  %value = load ptr, ptr %at
  ret ptr %value
}

define private i64 @count(ptr %plan, i64 %index) alwaysinline {
  %at = getelementptr i64, ptr %plan, i64 %index
  %value = load i64, ptr %at
  ret i64 %value
}

define private ptr @items(ptr %tuple) alwaysinline {
  %items = getelementptr i8, ptr %tuple, i64 $tuple_items
  ret ptr %items
}

define private i64 @length(ptr %tuple) alwaysinline {
  %at = getelementptr i8, ptr %tuple, i64 $object_size
  %length = load i64, ptr %at
  ret i64 %length
}

define private ptr @type(ptr %object) alwaysinline {
  %at = getelementptr i8, ptr %object, i64 $object_type
  %type = load ptr, ptr %at
  ret ptr %type
}

; Field 1, 2 or 3 of the binding.
define private ptr @bound(ptr %self, i64 %index) alwaysinline {
  %items = call ptr @items(ptr %self)
  %bytes = load ptr, ptr %items
  %binding = getelementptr i8, ptr %bytes, i64 $bytes_data
  %past_method = add i64 %index, 3
  %value = call ptr @field(ptr %binding, i64 %past_method)
  ret ptr %value
}

define private void @copy(ptr %to, ptr %from, i64 %start, i64 %stop) alwaysinline {
  %target = getelementptr double, ptr %to, i64 %start
  %source = getelementptr double, ptr %from, i64 %start
  %count = sub i64 %stop, %start
  %bytes = mul i64 %count, 8
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %done, label %move
move:
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 %bytes, i1 false)
  br label %done
done:
  ret void
}

; The object as a number, or NaN if it is not a plain one. With `options`, its index there.
define private double @number(ptr %given, ptr %options) alwaysinline {
entry:
  %is_choice = icmp ne ptr %options, null
  br i1 %is_choice, label %choice, label %by_type
choice:
  %index = call ptr @PyDict_GetItemWithError(ptr %options, ptr %given)
  %is_option = icmp ne ptr %index, null
  br i1 %is_option, label %float, label %clear
by_type:  ; the usual types come before the switch, which searches
  %type = call ptr @type(ptr %given)
  %is_float = icmp eq ptr %type, inttoptr (i64 $float_type to ptr)
  br i1 %is_float, label %float, label %by_identity
by_identity:
  %is_true = icmp eq ptr %given, inttoptr (i64 $true to ptr)
  %is_bool = icmp eq ptr %type, inttoptr (i64 $bool_type to ptr)
  br i1 %is_bool, label %bool, label %rare
rare:
  %address = ptrtoint ptr %type to i64
  switch i64 %address, label %other [
    i64 $float64_type, label %float
    $other_number_types
  ]
float:
  %object = phi ptr [%index, %choice], [%given, %by_type], [%given, %rare]
  %at = getelementptr i8, ptr %object, i64 $object_size
  %value = load double, ptr %at
  ret double %value
bool:
  %degree = uitofp i1 %is_true to double
  ret double %degree
convert:
  %converted = call double @PyFloat_AsDouble(ptr %given)
  %error = call ptr @PyErr_Occurred()
  %is_converted = icmp eq ptr %error, null
  br i1 %is_converted, label %accept, label %clear
accept:
  ret double %converted
clear:
  call void @PyErr_Clear()
  br label %other
other:
  ret double 0x7FF8000000000000
}

; An input's number in the object that was given for it, or NaN if Python must decide.
define private double @reading(ptr %given, ptr %input) alwaysinline {
entry:
  %size = call i64 @count(ptr %input, i64 4)
  %is_point = icmp ugt i64 %size, 1
  br i1 %is_point, label %point, label %plain, !prof !0
plain:
  %options = call ptr @field(ptr %input, i64 1)
  %number = call double @number(ptr %given, ptr %options)
  ret double %number
point:
  %coordinate = call double @coordinate(ptr %given, ptr %input, i64 %size)
  ret double %coordinate
}

; Tuples and sequences written in C are read, since no Python code can then run and change the
; arguments.
define private double @coordinate(ptr %given, ptr %input, i64 %size) noinline {
entry:
  %axis = call i64 @count(ptr %input, i64 5)
  %type = call ptr @type(ptr %given)
  %is_plain_tuple = icmp eq ptr %type, inttoptr (i64 $tuple_type to ptr)
  br i1 %is_plain_tuple, label %tuple, label %ask
ask:
  %callable = call i32 @PyCallable_Check(ptr %given)
  %is_sensor = icmp ne i32 %callable, 0
  br i1 %is_sensor, label %other, label %by_flags
by_flags:
  %flags = call i32 @PyType_GetFlags(ptr %type)
  %tuple_flag = and i32 %flags, u0x4000000  ; Py_TPFLAGS_TUPLE_SUBCLASS
  %is_tuple = icmp ne i32 %tuple_flag, 0
  br i1 %is_tuple, label %tuple, label %by_protocol
tuple:
  %length = call i64 @length(ptr %given)
  %tuple_fits = icmp eq i64 %length, %size
  br i1 %tuple_fits, label %tuple_item, label %other
tuple_item:
  %items = call ptr @items(ptr %given)
  %borrowed = call ptr @field(ptr %items, i64 %axis)
  %from_tuple = call double @number(ptr %borrowed, ptr null)
  ret double %from_tuple
by_protocol:
  %odd_flags = and i32 %flags, u0x8000200  ; Py_TPFLAGS_BYTES_SUBCLASS | Py_TPFLAGS_HEAPTYPE
  %is_in_c = icmp eq i32 %odd_flags, 0
  %sequence = call i32 @PySequence_Check(ptr %given)
  %is_sequence = icmp ne i32 %sequence, 0
  %is_readable = and i1 %is_in_c, %is_sequence
  br i1 %is_readable, label %measure, label %other
measure:
  %count = call i64 @PySequence_Size(ptr %given)
  %fits = icmp eq i64 %count, %size
  br i1 %fits, label %fetch, label %clear
fetch:
  %item = call ptr @PySequence_GetItem(ptr %given, i64 %axis)
  %has_item = icmp ne ptr %item, null
  br i1 %has_item, label %owned, label %clear
owned:
  %from_sequence = call double @number(ptr %item, ptr null)
  call void @Py_DecRef(ptr %item)
  ret double %from_sequence
clear:
  call void @PyErr_Clear()
  br label %other
other:
  ret double 0x7FF8000000000000
}

; Fills the row's inputs from `positional` and then `named`, which may be null. If `sensors` is not
; null, a callable leaves NaN in the row and itself there. Returns -1 if Python must take over, or
; else how many sensors there were.
define private i64 @gather(ptr %plan, ptr %positional, i64 %given, ptr %named,
                           ptr %row, ptr %sensors) alwaysinline {
entry:
  %inputs = call i64 @count(ptr %plan, i64 2)
  %table = call ptr @field(ptr %plan, i64 6)
  %has_names = icmp ne ptr %named, null
  %takes_sensors = icmp ne ptr %sensors, null
  br label %next
next:
  %k = phi i64 [0, %entry], [%k_after, %keep]
  %absent = phi i64 [0, %entry], [%absent_after, %keep]
  %last_object = phi ptr [null, %entry], [%object_after, %keep]
  %unread = phi i64 [0, %entry], [%unread_after, %keep]
  %is_done = icmp eq i64 %k, %inputs
  br i1 %is_done, label %tally, label %find
find:
  %input = getelementptr %Input, ptr %table, i64 %k
  %axis = call i64 @count(ptr %input, i64 5)
  %is_later = icmp ne i64 %axis, 0
  br i1 %is_later, label %same_point, label %first, !prof !0
same_point:
  %was_given = icmp ne ptr %last_object, null
  br i1 %was_given, label %read, label %default
first:
  %position = call i64 @count(ptr %input, i64 3)
  %is_positional = icmp ult i64 %position, %given
  br i1 %is_positional, label %by_position, label %by_name
by_position:
  %argument = call ptr @field(ptr %positional, i64 %position)
  br label %read
by_name:
  br i1 %has_names, label %look_up, label %default
look_up:
  %name = call ptr @field(ptr %input, i64 0)
  %item = call ptr @PyDict_GetItemWithError(ptr %named, ptr %name)
  %is_absent = icmp eq ptr %item, null
  br i1 %is_absent, label %default, label %read, !prof !0
default:
  %one_if_first = phi i64 [0, %same_point], [1, %by_name], [1, %look_up]
  call void @PyErr_Clear()
  %default_at = getelementptr %Input, ptr %input, i64 0, i32 2
  %fallback = load double, ptr %default_at
  %one_more_absent = add i64 %absent, %one_if_first
  %is_required = fcmp uno double %fallback, %fallback
  br i1 %is_required, label %refuse, label %keep
read:
  %object = phi ptr [%argument, %by_position], [%item, %look_up], [%last_object, %same_point]
  %number = call double @reading(ptr %object, ptr %input)
  %is_unusual = fcmp uno double %number, %number
  br i1 %is_unusual, label %odd, label %keep, !prof !0
odd:
  br i1 %takes_sensors, label %ask, label %refuse
ask:
  %callable = call i32 @PyCallable_Check(ptr %object)
  %is_sensor = icmp ne i32 %callable, 0
  br i1 %is_sensor, label %sensor, label %refuse
sensor:
  %sensor_at = getelementptr ptr, ptr %sensors, i64 %k
  store ptr %object, ptr %sensor_at
  %one_more_unread = add i64 %unread, 1
  br label %keep
keep:
  %value = phi double [%fallback, %default], [%number, %read], [%number, %sensor]
  %object_after = phi ptr [null, %default], [%object, %read], [%object, %sensor]
  %absent_after = phi i64 [%one_more_absent, %default], [%absent, %read], [%absent, %sensor]
  %unread_after = phi i64 [%unread, %default], [%unread, %read], [%one_more_unread, %sensor]
  %at = getelementptr double, ptr %row, i64 %k
  store double %value, ptr %at
  %k_after = add i64 %k, 1
  br label %next
tally:  ; spare names are fine in a step, unless one might be a misspelling of an absent input
  %is_full = icmp eq i64 %absent, 0
  %spares_are_fine = and i1 %is_full, %takes_sensors
  %must_count = icmp ugt i1 %has_names, %spares_are_fine
  br i1 %must_count, label %compare, label %accept
compare:
  %names = call i64 @PyDict_Size(ptr %named)
  %arguments = add i64 %names, %given
  %wanted = call i64 @count(ptr %plan, i64 11)
  %used = sub i64 %wanted, %absent
  %all_used = icmp eq i64 %arguments, %used
  br i1 %all_used, label %accept, label %refuse
accept:
  ret i64 %unread
refuse:
  ret i64 -1
}

; Applies `function` to each sensor that is still unread.
define private void @each_sensor(ptr %plan, ptr %row, ptr %sensors, ptr %function) {
entry:
  %inputs = call i64 @count(ptr %plan, i64 2)
  br label %next
next:
  %k = phi i64 [0, %entry], [%k_after, %onward]
  %at = getelementptr double, ptr %row, i64 %k
  %value = load double, ptr %at
  %is_unread = fcmp uno double %value, %value
  br i1 %is_unread, label %apply, label %onward
apply:
  %sensor = call ptr @field(ptr %sensors, i64 %k)
  call void %function(ptr %sensor)
  br label %onward
onward:
  %k_after = add i64 %k, 1
  %is_done = icmp eq i64 %k_after, %inputs
  br i1 %is_done, label %done, label %next
done:
  ret void
}

; Reads sensors until the decision waits for none. Returns false if one raised an exception.
define private i1 @sense(ptr %plan, ptr %demand, ptr %row, ptr %sensors) noinline {
entry:
  %wanted_at = alloca double
  %table = call ptr @field(ptr %plan, i64 6)
  ; A sensor may empty the dict that holds the others.
  call void @each_sensor(ptr %plan, ptr %row, ptr %sensors, ptr @Py_IncRef)
  br label %next
next:
  call void %demand(ptr %row, ptr %wanted_at)
  %wanted = load double, ptr %wanted_at
  %is_waiting = fcmp olt double %wanted, 0x7FF0000000000000
  br i1 %is_waiting, label %ask, label %done
ask:
  %index = fptosi double %wanted to i64
  %asked = getelementptr %Input, ptr %table, i64 %index
  %size = call i64 @count(ptr %asked, i64 4)
  %axis = call i64 @count(ptr %asked, i64 5)
  %start = sub i64 %index, %axis
  %stop = add i64 %start, %size
  %sensor = call ptr @field(ptr %sensors, i64 %index)
  %reading = call ptr @PyObject_CallNoArgs(ptr %sensor)
  %has_raised = icmp eq ptr %reading, null
  br i1 %has_raised, label %done, label %read
read:  ; one reading gives all the numbers of a point
  %k = phi i64 [%start, %ask], [%k_after, %keep]
  %input = getelementptr %Input, ptr %table, i64 %k
  %number = call double @reading(ptr %reading, ptr %input)
  %is_unusual = fcmp uno double %number, %number
  br i1 %is_unusual, label %odd, label %keep
odd:
  %convert = call ptr @field(ptr %plan, i64 9)
  %float = call ptr (ptr, ptr, ...) @PyObject_CallFunction(ptr %convert, ptr @index_and_object,
                                                           i64 %k, ptr %reading)
  %is_refused = icmp eq ptr %float, null
  br i1 %is_refused, label %refused, label %converted
refused:
  call void @Py_DecRef(ptr %reading)
  br label %done
converted:
  %converted_number = call double @PyFloat_AsDouble(ptr %float)
  call void @Py_DecRef(ptr %float)
  br label %keep
keep:
  %value = phi double [%number, %read], [%converted_number, %converted]
  %at = getelementptr double, ptr %row, i64 %k
  store double %value, ptr %at
  call void @Py_DecRef(ptr %sensor)
  %k_after = add i64 %k, 1
  %is_whole = icmp eq i64 %k_after, %stop
  br i1 %is_whole, label %release, label %read
release:
  call void @Py_DecRef(ptr %reading)
  br label %next
done:
  %is_fine = phi i1 [true, %next], [false, %ask], [false, %refused]
  call void @each_sensor(ptr %plan, ptr %row, ptr %sensors, ptr @Py_DecRef)
  ret i1 %is_fine
}

; A tuple of `size` numbers, or null if memory ran out.
define private ptr @point(ptr %numbers, i64 %size) {
entry:
  %tuple = call ptr @PyTuple_New(i64 %size)
  %items = call ptr @items(ptr %tuple)
  %has_no_tuple = icmp eq ptr %tuple, null
  br i1 %has_no_tuple, label %done, label %next
next:
  %k = phi i64 [0, %entry], [%k_after, %keep]
  %at = getelementptr double, ptr %numbers, i64 %k
  %value = load double, ptr %at
  %float = call ptr @PyFloat_FromDouble(double %value)
  %has_no_float = icmp eq ptr %float, null
  br i1 %has_no_float, label %fail, label %keep
keep:
  %item_at = getelementptr ptr, ptr %items, i64 %k
  store ptr %float, ptr %item_at
  %k_after = add i64 %k, 1
  %is_done = icmp eq i64 %k_after, %size
  br i1 %is_done, label %done, label %next
fail:
  call void @Py_DecRef(ptr %tuple)
  ret ptr null
done:
  ret ptr %tuple
}

; The outputs as a tuple with named fields, or null if memory ran out.
define private ptr @decision(ptr %plan, ptr %results) alwaysinline {
entry:
  %outputs = call i64 @count(ptr %plan, i64 12)
  %options_by_output = call ptr @field(ptr %plan, i64 7)
  %class = call ptr @field(ptr %plan, i64 8)
  %tuple = call ptr @PyType_GenericAlloc(ptr %class, i64 %outputs)
  %items = call ptr @items(ptr %tuple)
  %has_no_tuple = icmp eq ptr %tuple, null
  br i1 %has_no_tuple, label %done, label %next
next:
  %k = phi i64 [0, %entry], [%k_after, %keep]
  %at = phi ptr [%results, %entry], [%at_after, %keep]
  %is_done = icmp eq i64 %k, %outputs
  br i1 %is_done, label %done, label %output
output:
  %value = load double, ptr %at
  %options = call ptr @field(ptr %options_by_output, i64 %k)
  %size = ptrtoint ptr %options to i64
  switch i64 %size, label %option [i64 1, label %number  i64 2, label %point  i64 3, label %point]
point:
  %point_tuple = call ptr @point(ptr %at, i64 %size)
  %has_no_point = icmp eq ptr %point_tuple, null
  br i1 %has_no_point, label %fail, label %keep
number:
  %float = call ptr @PyFloat_FromDouble(double %value)
  %has_no_float = icmp eq ptr %float, null
  br i1 %has_no_float, label %fail, label %keep
option:
  %rough = fptosi double %value to i64
  %index = freeze i64 %rough
  %count = call i64 @length(ptr %options)
  %is_inside = icmp ult i64 %index, %count
  %safe_index = select i1 %is_inside, i64 %index, i64 0
  %names = call ptr @items(ptr %options)
  %name = call ptr @field(ptr %names, i64 %safe_index)
  call void @Py_IncRef(ptr %name)
  br label %keep
keep:
  %item = phi ptr [%float, %number], [%name, %option], [%point_tuple, %point]
  %used = phi i64 [1, %number], [1, %option], [%size, %point]
  %at_after = getelementptr double, ptr %at, i64 %used
  %item_at = getelementptr ptr, ptr %items, i64 %k
  store ptr %item, ptr %item_at
  %k_after = add i64 %k, 1
  br label %next
fail:
  call void @Py_DecRef(ptr %tuple)
  ret ptr null
done:
  ret ptr %tuple
}

; brain(*values, **named), as METH_VARARGS | METH_KEYWORDS: the form in which a call on an
; object arrives.
define ptr @call(ptr %self, ptr %arguments, ptr %named) {
entry:
  %plan = call ptr @bound(ptr %self, i64 1)
  %state = call ptr @bound(ptr %self, i64 2)
  %inputs = call i64 @count(ptr %plan, i64 2)
  %length = call i64 @count(ptr %plan, i64 3)
  %outputs = call i64 @count(ptr %plan, i64 4)
  %room = add i64 %length, %outputs
  %row = alloca double, i64 %length
  %results = alloca double, i64 %room
  %given = call i64 @length(ptr %arguments)
  %most = call i64 @count(ptr %plan, i64 11)
  %are_too_many = icmp sgt i64 %given, %most
  br i1 %are_too_many, label %fall_back, label %gather
gather:
  %positional = call ptr @items(ptr %arguments)
  %unread = call i64 @gather(ptr %plan, ptr %positional, i64 %given, ptr %named, ptr %row, ptr null)
  %is_refused = icmp slt i64 %unread, 0
  br i1 %is_refused, label %fall_back, label %decide
decide:
  %fresh = getelementptr double, ptr %state, i64 1
  call void @copy(ptr %row, ptr %fresh, i64 %inputs, i64 %length)
  %function = call ptr @field(ptr %plan, i64 0)
  call void %function(ptr %row, ptr %results)
  %decision = call ptr @decision(ptr %plan, ptr %results)
  ret ptr %decision
fall_back:
  %fallback = call ptr @bound(ptr %self, i64 3)
  %answer = call ptr @PyObject_Call(ptr %fallback, ptr %arguments, ptr %named)
  ret ptr %answer
}

; agent.step(inputs, dt=0.0), as METH_FASTCALL | METH_KEYWORDS.
define ptr @step(ptr %self, ptr %arguments, i64 %given, ptr %keywords) {
entry:
  %plan = call ptr @bound(ptr %self, i64 1)
  %state = call ptr @bound(ptr %self, i64 2)
  %inputs = call i64 @count(ptr %plan, i64 2)
  %length = call i64 @count(ptr %plan, i64 3)
  %outputs = call i64 @count(ptr %plan, i64 4)
  %memory = call i64 @count(ptr %plan, i64 5)
  %room = add i64 %length, %outputs
  %row = alloca double, i64 %length
  %results = alloca double, i64 %room
  %sensors = alloca ptr, i64 %length
  %slow_steps = load double, ptr %state
  %coming = getelementptr double, ptr %state, i64 1
  %sensing_at = getelementptr double, ptr %coming, i64 %inputs
  %sensing = load double, ptr %sensing_at
  %is_always_slow = fcmp ogt double %slow_steps, 1.0
  %is_nested = fcmp one double %sensing, 0.0
  %is_slow = or i1 %is_always_slow, %is_nested
  %has_keywords = icmp ne ptr %keywords, null
  br i1 %is_slow, label %fall_back, label %by_shape
by_shape:
  br i1 %has_keywords, label %keyword, label %plain
plain:
  switch i64 %given, label %fall_back [i64 1, label %untimed  i64 2, label %timed]
untimed:
  %may_omit_dt = fcmp oeq double %slow_steps, 0.0
  br i1 %may_omit_dt, label %mapping, label %fall_back
keyword:
  %keyword_count = call i64 @length(ptr %keywords)
  %has_one_keyword = icmp eq i64 %keyword_count, 1
  %has_one_argument = icmp eq i64 %given, 1
  %has_one_each = and i1 %has_one_keyword, %has_one_argument
  br i1 %has_one_each, label %keyword_name, label %fall_back
keyword_name:
  %names = call ptr @items(ptr %keywords)
  %name = load ptr, ptr %names
  %dt_name = call ptr @field(ptr %plan, i64 10)
  %is_dt = icmp eq ptr %name, %dt_name
  br i1 %is_dt, label %timed, label %fall_back
timed:
  %dt_object = call ptr @field(ptr %arguments, i64 1)
  %seconds = call double @number(ptr %dt_object, ptr null)
  %is_forward = fcmp oge double %seconds, 0.0
  %is_finite = fcmp olt double %seconds, 0x7FF0000000000000
  %is_time = and i1 %is_forward, %is_finite
  br i1 %is_time, label %mapping, label %fall_back
mapping:
  %dt = phi double [0.0, %untimed], [%seconds, %timed]
  %named = load ptr, ptr %arguments
  %type = call ptr @type(ptr %named)
  %is_dict = icmp eq ptr %type, inttoptr (i64 $dict_type to ptr)
  br i1 %is_dict, label %gather, label %fall_back
gather:
  %unread = call i64 @gather(ptr %plan, ptr null, i64 0, ptr %named, ptr %row, ptr %sensors)
  %is_refused = icmp slt i64 %unread, 0
  br i1 %is_refused, label %fall_back, label %recall
recall:
  %past_dt = add i64 %inputs, 1
  call void @copy(ptr %row, ptr %coming, i64 %past_dt, i64 %length)
  %dt_at = getelementptr double, ptr %row, i64 %inputs
  store double %dt, ptr %dt_at
  %has_sensors = icmp ne i64 %unread, 0
  br i1 %has_sensors, label %find_demand, label %decide
find_demand:
  %demand_at = call ptr @field(ptr %plan, i64 1)
  %demand = load ptr, ptr %demand_at
  %is_compiled = icmp ne ptr %demand, null
  br i1 %is_compiled, label %sense, label %fall_back
sense:
  store volatile double 1.0, ptr %sensing_at
  %is_sensed = call i1 @sense(ptr %plan, ptr %demand, ptr %row, ptr %sensors)
  store volatile double 0.0, ptr %sensing_at
  br i1 %is_sensed, label %decide, label %raise
decide:
  %function = call ptr @field(ptr %plan, i64 0)
  call void %function(ptr %row, ptr %results)
  %last = getelementptr double, ptr %coming, i64 %length
  call void @copy(ptr %last, ptr %row, i64 0, i64 %length)
  %back = sub i64 0, %memory
  %kept = getelementptr double, ptr %last, i64 %back
  %next_memory = getelementptr double, ptr %results, i64 %outputs
  call void @copy(ptr %kept, ptr %next_memory, i64 0, i64 %memory)
  %decision = call ptr @decision(ptr %plan, ptr %results)
  ret ptr %decision
raise:
  ret ptr null
fall_back:
  %fallback = call ptr @bound(ptr %self, i64 3)
  %answer = call ptr @PyObject_Vectorcall(ptr %fallback, ptr %arguments, i64 %given, ptr %keywords)
  ret ptr %answer
}
